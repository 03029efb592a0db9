# MOT20Det (Dendorfer et al., arXiv 2003.09003), from https://motchallenge.net/data/MOT20Det/
# Unzip it as MOT20Det in Ultralytics' datasets folder ('yolo settings' shows where), or set 'path' in a copy.
#
# Quan et al. train on 4/5 of the training sequences and validate on 1/5, without saying how they cut them.
# There are only four, so this file holds out the last fifth of each.

path: MOT20Det
train: train
val_fraction: 0.2
split_by: time
names: [person]
