//! Where a rectangle can lie without touching any obstacle.

use std::cell::OnceCell;

use super::{Rect, Size, fit_factor};
use crate::random::Draws;

/// Plain tries before the exact sweep. Both are uniform, so their mixture is too.
const TRIES: usize = 4;

/// An image less some obstacles.
#[derive(Debug)]
pub(crate) struct FreeSpace {
    size: Size,
    /// Inside the image, and sorted by left edge.
    obstacles: Vec<Rect>,
    largest: OnceCell<Vec<Size>>,
}

impl FreeSpace {
    pub fn new(size: Size, mut obstacles: Vec<Rect>) -> Self {
        obstacles.sort_unstable_by_key(|obstacle| obstacle.x);
        Self {
            size,
            obstacles,
            largest: OnceCell::new(),
        }
    }

    /// `wanted` if it fits somewhere, or else the largest size of its shape that does.
    /// `None` when no pixel is free.
    pub fn shrink_to_fit(&self, wanted: Size) -> Option<Size> {
        let rooms = self.largest.get_or_init(|| self.largest_rooms());
        let factors = rooms.iter().map(|&room| (fit_factor(wanted, room), room));
        let (factor, room) = factors.max_by(|a, b| a.0.total_cmp(&b.0))?;
        let fitted = super::scaled(wanted, factor.min(1.0));
        Some([fitted[0].min(room[0]), fitted[1].min(room[1])])
    }

    /// A free rectangle of this size, uniform over all of them; `None` only if there is none.
    pub fn place(&self, size: Size, draws: &mut Draws<'_>) -> Option<Rect> {
        let [width, height] = size;
        let last = [
            self.size[0].checked_sub(width)?,
            self.size[1].checked_sub(height)?,
        ];
        for _ in 0..TRIES {
            let rect = Rect::new(
                draws.integer(0, last[0]),
                draws.integer(0, last[1]),
                width,
                height,
            );
            if self
                .obstacles
                .iter()
                .all(|obstacle| obstacle.intersection(rect).is_none())
            {
                return Some(rect);
            }
        }
        let corners = self.free_corners(size, last);
        let mut nth = draws.below(corners.iter().map(|block| block.area()).sum());
        for block in corners {
            if nth < block.area() {
                let dx = nth % u64::from(block.width);
                let dy = nth / u64::from(block.width);
                return Some(Rect::new(
                    block.x + dx as u32,
                    block.y + dy as u32,
                    width,
                    height,
                ));
            }
            nth -= block.area();
        }
        None
    }

    /// Every top left corner, up to `last`, at which `size` is free, as disjoint blocks.
    fn free_corners(&self, [width, height]: Size, last: [u32; 2]) -> Vec<Rect> {
        let mut blocks = Vec::with_capacity(16);
        let mut top = 0;
        while top <= last[1] {
            // One band of rows, in which the same obstacles are in the way.
            let first_block = blocks.len();
            let mut bottom = last[1] + 1;
            let mut left = 0;
            for obstacle in self
                .obstacles
                .iter()
                .filter(|obstacle| obstacle.bottom() > top)
            {
                let blocked_from = obstacle.y.saturating_sub(height - 1);
                if blocked_from > top {
                    bottom = bottom.min(blocked_from);
                } else if obstacle.right() > left {
                    bottom = bottom.min(obstacle.bottom());
                    blocks.extend(Rect::between(
                        left,
                        top,
                        obstacle.x.saturating_sub(width - 1),
                        top + 1,
                    ));
                    left = obstacle.right();
                }
            }
            blocks.extend(Rect::between(left, top, last[0] + 1, top + 1));
            blocks[first_block..]
                .iter_mut()
                .for_each(|block| block.height = bottom - top);
            top = bottom;
        }
        blocks
    }

    /// The sizes of free rectangles that no other exceeds in both sides, narrowest first.
    ///
    /// The obstacles' edges cut the image into columns. At each row where an obstacle starts, the
    /// free heights above that row form a histogram, whose rectangles a stack finds.
    fn largest_rooms(&self) -> Vec<Size> {
        let mut edges = Vec::with_capacity(2 * self.obstacles.len() + 2);
        edges.extend(
            self.obstacles
                .iter()
                .flat_map(|obstacle| [obstacle.x, obstacle.right()])
                .chain([0, self.size[0]]),
        );
        edges.sort_unstable();
        edges.dedup();
        let mut from_top = self.obstacles.clone();
        from_top.sort_unstable_by_key(|obstacle| obstacle.y);

        let mut free_from = vec![0; edges.len()];
        free_from[edges.len() - 1] = u32::MAX;
        let mut rooms = Vec::with_capacity(8);
        let mut rising = Vec::<(u32, u32)>::with_capacity(8);
        for starting in from_top.chunk_by(|a, b| a.y == b.y).chain([&[][..]]) {
            let floor = starting.first().map_or(self.size[1], |obstacle| obstacle.y);
            for (&x, &ceiling) in edges.iter().zip(&free_from) {
                let height = floor.saturating_sub(ceiling);
                let mut left = x;
                while let Some((start, taller)) = rising.pop_if(|(_, taller)| *taller >= height) {
                    keep_if_largest(&mut rooms, [x - start, taller]);
                    left = start;
                }
                if height > 0 {
                    rising.push((left, height));
                }
            }
            for obstacle in starting {
                let [first, end] =
                    [obstacle.x, obstacle.right()].map(|x| edges.partition_point(|&edge| edge < x));
                free_from[first..end]
                    .iter_mut()
                    .for_each(|y| *y = obstacle.bottom().max(*y));
            }
        }
        rooms
    }
}

fn keep_if_largest(rooms: &mut Vec<Size>, [width, height]: Size) {
    let at_least_as_wide = rooms.partition_point(|room| room[0] < width);
    if rooms
        .get(at_least_as_wide)
        .is_none_or(|room| room[1] < height)
    {
        rooms.retain(|room| room[0] > width || room[1] > height);
        rooms.insert(
            rooms.partition_point(|room| room[0] < width),
            [width, height],
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Seed;

    fn by_brute_force(space: &FreeSpace, [width, height]: Size) -> Vec<[u32; 2]> {
        let corners = (0..space.size[1]).flat_map(|y| (0..space.size[0]).map(move |x| [x, y]));
        let free = |rect: Rect| {
            rect.fits(space.size)
                && space
                    .obstacles
                    .iter()
                    .all(|o| o.intersection(rect).is_none())
        };
        corners
            .filter(|&[x, y]| free(Rect::new(x, y, width, height)))
            .collect()
    }

    #[test]
    fn agrees_with_trying_every_position() {
        let mut rng = Seed::new(1).rng(0, 0);
        let draws = &mut Draws::new(&mut rng);
        for _ in 0..3000 {
            let size = [draws.integer(1, 12), draws.integer(1, 12)];
            let rect =
                |draws: &mut Draws| Rect::from([0, 0, 1, 1].map(|low| draws.integer(low, 9)));
            let obstacles = (0..draws.integer(0, 9))
                .filter_map(|_| rect(draws).intersection(Rect::whole(size)));
            let space = FreeSpace::new(size, obstacles.collect());
            let wanted = size.map(|side| draws.integer(1, side));
            let expected = by_brute_force(&space, wanted);

            let blocks = space.free_corners(wanted, [size[0] - wanted[0], size[1] - wanted[1]]);
            let mut found: Vec<_> = blocks
                .iter()
                .flat_map(|b| (b.y..b.bottom()).flat_map(|y| (b.x..b.right()).map(move |x| [x, y])))
                .collect();
            found.sort_by_key(|&[x, y]| (y, x));
            assert_eq!(found, expected, "{space:?} {wanted:?}");
            assert_eq!(space.place(wanted, draws).is_some(), !expected.is_empty());

            match space.shrink_to_fit(wanted) {
                None => assert!(by_brute_force(&space, [1, 1]).is_empty()),
                Some(fitted) => {
                    assert_eq!(
                        fitted == wanted,
                        !expected.is_empty(),
                        "{space:?} {wanted:?}"
                    );
                    assert!(!by_brute_force(&space, fitted).is_empty());
                    assert!(
                        fitted == wanted
                            || by_brute_force(&space, fitted.map(|side| side + 1)).is_empty()
                    );
                }
            }
        }
    }
}
