version: 1
name: rq-unsupervised
description: RQ with no supervisor, so a worker that exits stays down.
extends: target.yaml
nodes: {worker-1: {supervised: false}, worker-2: {supervised: false}}
