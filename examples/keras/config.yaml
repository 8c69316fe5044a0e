epochs: 30
model:
  width: 32
optimizer:
  lr: 0.001
