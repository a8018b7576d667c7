//! Libraries of items on disk, and projecting from them.

use std::fs;
use std::path::Path;

use bgmix::Origin;
use bgmix::dataset::{Augment, Dataset, Format, OpenOptions, Provenance, read_image};
use bgmix::items::{Library, open_bank};

use super::*;

fn save(sample: &Sample, path: &Path) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    sample.image.to_rgb8().save(path).unwrap();
}

fn stored(donors: Vec<Sample>, names: &[&str], folder: &Path) -> Library {
    let mut library = Library::default();
    library
        .add_source(donors.with_class_names(names.iter().copied()))
        .unwrap();
    library.save(folder).unwrap();
    library
}

#[test]
fn a_stored_item_paints_as_the_one_cut_from_its_dataset() {
    let folder = tempfile::tempdir().unwrap();
    let mut donor = bags(1, [300, 240]).remove(0);
    donor.objects.truncate(1);
    donor.objects[0].class = 0;
    donor.objects[0]
        .attributes
        .insert("serial".into(), 7.into());
    stored(vec![donor.clone()], &["../Gun: big"], folder.path());
    assert!(folder.path().join("items/_.._Gun_ big/0_0.png").is_file());

    let (library, _) = open_bank(folder.path(), None).unwrap();
    assert_eq!(library.class_names(), ["../Gun: big"]);
    let from_library = project(&one_item(""), &orange_bag(1.0), &library, 0);
    assert_eq!(
        from_library,
        project(&one_item(""), &orange_bag(1.0), &Bank::new(vec![donor]), 0)
    );
    assert_eq!(
        from_library.objects[0].origin,
        Origin::Donor {
            image: "0".into(),
            object: 0
        }
    );
    assert_error(
        Mixup::default().apply_with(&mut orange_bag(1.0), &library, &mut rng(0)),
        &["only items"],
    );
}

#[test]
fn the_pictures_decide_what_a_library_holds() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    let library = stored(
        vec![bar(STEEL, 0), bar([1.0; 3], 0), bar(STEEL, 1)],
        &["Gun", "Knife"],
        root,
    );
    assert_eq!(Vec::from_iter(library.counts()), [("Gun", 1), ("Knife", 1)]);
    assert_eq!(library.rejected()[0].reason, "too faint");
    assert!(root.join("sheets/Knife-001.jpg").is_file());
    assert_error(library.save(root), &["new or empty"]);

    let gun = one_item(r#", "classes": ["Gun"]"#);
    let plan = gun
        .apply_with(&mut orange_bag(1.0), &library.into_bank(), &mut rng(0))
        .unwrap();
    fs::remove_file(root.join("items/Gun/0_0.png")).unwrap();
    save(&bar(ORANGE, 0), &root.join("items/Bottle/scan.PNG"));
    let library = Library::open(root).unwrap();
    assert_eq!(
        Vec::from_iter(library.counts()),
        [("Bottle", 1), ("Gun", 0), ("Knife", 1)]
    );
    let bank = library.into_bank();
    assert_error(
        plan.apply_sample(&mut orange_bag(1.0), Some(&bank)),
        &["items/Gun/0_0.png"],
    );

    let bank = bank.for_classes(&["knife", "bottle"]).unwrap();
    let bottle = project(
        &one_item(r#", "classes": ["bottle"], "angle": 0, "scale": 1"#),
        &orange_bag(1.0),
        &bank,
        0,
    );
    assert_eq!(
        (bottle.objects[0].class, &bottle.objects[0].bbox.xywh()[2..]),
        (1, &[40.0, 16.0][..])
    );

    save(&bar([1.0; 3], 0), &root.join("items/Bottle/empty.png"));
    assert_error(Library::open(root), &["empty.png", "too faint"]);
    fs::write(root.join("index.json"), r#"{"version": 2}"#).unwrap();
    assert_error(Library::open(root), &["index.json", "version is 2"]);
}

#[test]
fn a_white_frame_does_not_make_the_belt_an_item() {
    for belt in [Rect::new(8, 8, 100, 70), Rect::new(0, 0, 70, 50)] {
        let folder = tempfile::tempdir().unwrap();
        let pixel = |x, y| match (within(Rect::new(20, 20, 40, 16), x, y), within(belt, x, y)) {
            (true, _) => STEEL,
            (false, true) => [0.8; 3],
            (false, false) => [1.0; 3],
        };
        save(
            &painted([120, 90], pixel, Vec::new()),
            &folder.path().join("Knife/a.png"),
        );
        let mut library = Library::default();
        library.add_alone(folder.path()).unwrap();
        let unturned = one_item(r#", "angle": 0, "scale": 1"#);
        let out = project(&unturned, &orange_bag(1.0), &library.into_bank(), 0);
        assert_eq!(out.objects[0].bbox.xywh()[2..], [40.0, 16.0]);
    }
}

#[test]
fn a_damaged_library_says_what_is_wrong() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    stored(vec![bar(STEEL, 0)], &["Gun"], root);
    let picture = root.join("items/Gun/0_0.png");
    let size = read_image(&picture).unwrap().size();
    save(&painted(size, |_, _| [1.0; 3], Vec::new()), &picture);
    assert_error(open_bank(root, None), &["0_0.png", "too faint"]);
    fs::remove_file(root.join("index.json")).unwrap();
    assert_error(open_bank(root, None), &["index.json"]);
}

#[test]
fn threats_go_into_threat_free_bags() {
    let folder = tempfile::tempdir().unwrap();
    let [alone, clean, items, out] =
        ["alone", "clean", "items", "out"].map(|name| folder.path().join(name));
    save(&bar(STEEL, 0), &alone.join("Knife/a.png"));
    save(&orange_bag(0.9), &clean.join("bag.png"));
    let mut library = Library::default();
    library.add_alone(&alone).unwrap();
    library.save(&items).unwrap();

    let (bank, _) = open_bank(&items, None).unwrap();
    let options = OpenOptions {
        format: Some(Format::ThreatFree),
        ..OpenOptions::default()
    };
    let bags = Dataset::open_with(&clean, &options).unwrap();
    let augment = Augment {
        bank: Some(bank.clone()),
        ..Augment::default()
    };
    augment.run(&bags, &one_item(""), &out, |_, _| ()).unwrap();

    let written = Dataset::open(&out).unwrap();
    assert_eq!(written.classes()[0].name, "Knife");
    assert_eq!(written.splits()[0].records()[0].objects.len(), 1);
    let line: Provenance =
        serde_json::from_str(&fs::read_to_string(out.join("plans.jsonl")).unwrap()).unwrap();
    let remade = line
        .remake_with(&Bank::new(bags.splits()[0].clone()), &bank)
        .unwrap();
    assert_eq!(remade.image, read_image(out.join(line.image)).unwrap());
}
