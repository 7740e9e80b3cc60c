version: 1
name: fake
target: target.yaml
steps: []
