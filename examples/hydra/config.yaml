epochs: 40
model:
  layers: [32]
optimizer:
  lr: 0.001
