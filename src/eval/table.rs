//! An evaluation as Markdown tables, in points.

use std::fmt::{Display, Formatter, Result};

use super::{Coco, Evaluation};

/// Markdown needs three dashes under a heading, and one long name should not widen every row.
const MIN_WIDTH: usize = 3;
const MAX_WIDTH: usize = 80;

impl Display for Evaluation {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let mut columns: Vec<(&str, &Coco)> = self
            .splits
            .iter()
            .chain(&self.subsets)
            .map(|split| (&split.name[..], &split.scores.coco))
            .collect();
        if self.splits.len() > 1 {
            columns.extend([("mean", &self.mean), ("pooled", &self.pooled.coco)]);
        }
        let header = [
            "split", "AP", "AP50", "AP75", "APs", "APm", "APl", "AR1", "AR10", "AR100",
        ]
        .map(String::from);
        let figures =
            |coco: &Coco| [[coco.ap, coco.ap50, coco.ap75], coco.ap_by_size, coco.ar].concat();
        table(
            f,
            &header,
            columns.iter().map(|&(name, coco)| row(name, figures(coco))),
        )?;

        writeln!(f)?;
        let header: Vec<String> = ["AP by class"]
            .into_iter()
            .chain(columns.iter().map(|&(name, _)| name))
            .map(cell)
            .collect();
        let classes = self.classes.iter().enumerate();
        table(
            f,
            &header,
            classes.map(|(class, name)| {
                row(
                    name,
                    columns.iter().map(|(_, coco)| coco.ap_by_class[class]),
                )
            }),
        )?;

        writeln!(f)?;
        if self.pooled.screening.is_empty() {
            return writeln!(
                f,
                "No false-alarm figures: they take bags both with and without threats."
            );
        }
        let pooled = (self.splits.len() > 1).then_some(("pooled", &self.pooled));
        let sets = self
            .splits
            .iter()
            .chain(&self.subsets)
            .map(|split| (&split.name[..], &split.scores))
            .chain(pooled);
        let points =
            sets.flat_map(|(name, scores)| scores.screening.iter().map(move |point| (name, point)));
        let header = [
            "split",
            "false alarms %",
            "threats found %",
            "bags flagged %",
        ]
        .map(String::from);
        table(
            f,
            &header,
            points.map(|(name, point)| {
                row(
                    name,
                    [
                        point.false_alarm_rate,
                        point.threats_found,
                        point.bags_flagged,
                    ]
                    .map(Some),
                )
            }),
        )
    }
}

fn cell(text: &str) -> String {
    text.replace('\\', "\\\\")
        .replace('|', "\\|")
        .replace('<', "\\<")
        .replace(char::is_control, " ")
}

fn row(name: &str, figures: impl IntoIterator<Item = Option<f64>>) -> Vec<String> {
    let points = figures
        .into_iter()
        .map(|figure| figure.map_or("-".into(), |fraction| format!("{:.1}", 100.0 * fraction)));
    [cell(name)].into_iter().chain(points).collect()
}

fn table(
    f: &mut Formatter<'_>,
    header: &[String],
    rows: impl Iterator<Item = Vec<String>>,
) -> Result {
    let mut rows: Vec<Vec<String>> = [header.to_vec()].into_iter().chain(rows).collect();
    let widths: Vec<usize> = (0..header.len())
        .map(|column| {
            rows.iter()
                .map(|row| row[column].chars().count())
                .fold(MIN_WIDTH, usize::max)
                .min(MAX_WIDTH)
        })
        .collect();
    rows.insert(1, widths.iter().map(|&width| "-".repeat(width)).collect());
    for row in rows {
        write!(f, "| {:1$} |", row[0], widths[0])?;
        row.iter()
            .zip(&widths)
            .skip(1)
            .try_for_each(|(cell, width)| write!(f, " {cell:>width$} |"))?;
        writeln!(f)?;
    }
    Ok(())
}
