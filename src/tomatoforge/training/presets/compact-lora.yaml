model: compact
method: lora
steps: 800
crop: 252
head_only: 0.25
lora: {blocks: 5}
optimiser: {encoder_rate: 1.5e-3}
loss: {single_fruit: 0.6}
# Fruit in photos are larger than most rendered ones.
augmentation: {zoom: [0.8, 3], focus: 0.7}
whole_fruit: true
