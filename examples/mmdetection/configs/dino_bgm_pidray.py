"""DINO with Background Mixup on PIDray (Liu et al.): MMDetection's own recipe, and one more step."""

_base_ = ["mmdet::dino/dino-4scale_r50_8xb2-12e_coco.py"]

model = dict(bbox_head=dict(num_classes=12))

train_pipeline = _base_.train_pipeline
train_pipeline.insert(2, dict(type="bgmix.mmdet.Augment", config="paper"))

data_root = "data/pidray/"
classes = ["Baton", "Pliers", "Hammer", "Powerbank", "Scissors", "Wrench"]
classes += ["Gun", "Bullet", "Sprayer", "HandCuffs", "Knife", "Lighter"]
metainfo = dict(classes=classes)
train_dataloader = dict(
    dataset=dict(
        data_root=data_root,
        metainfo=metainfo,
        ann_file="annotations/xray_train.json",
        data_prefix=dict(img="train/"),
        pipeline=train_pipeline,
    )
)
val_dataloader = test_dataloader = dict(
    dataset=dict(
        data_root=data_root,
        metainfo=metainfo,
        ann_file="annotations/xray_test_easy.json",
        data_prefix=dict(img="easy/"),
    )
)
val_evaluator = test_evaluator = dict(ann_file=data_root + "annotations/xray_test_easy.json")
