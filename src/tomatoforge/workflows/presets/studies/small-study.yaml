# The same experiment at a size for a CPU.
validation_frames: 24
training: {steps: 360, checks: 0}
models:
  lora: {train: compact-lora}
  full: {train: compact-full}
  wise-lora: {blend: lora, alpha: 0.75}
  wise-full: {blend: full, alpha: 0.75}
  deeplabv3plus:
    train: deeplabv3plus
    training: {architecture: {encoder_name: resnet18, decoder_channels: 64}, short_side: 256, crop: 256, batch: 4}
