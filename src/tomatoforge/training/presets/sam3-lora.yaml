# The paper gives the blocks, the matrices and the epochs. The loss is Meta's; the rest is ours.
model: sam3
method: lora
lora: {blocks: 12, rank: 16, alpha: 32}
epochs: 5
batch: 2
accumulation: 8
optimiser: {encoder_rate: 5.0e-5, weight_decay: 0.1, clip: 0.1}
loss: {pixel: 20, focal_gamma: 2, focal_alpha: 0.6, dice: 30}
augmentation: {zoom: [1, 1.5]}
checks: 10
