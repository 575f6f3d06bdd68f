extends: compact-lora
method: full
optimiser:
  encoder_rate: 1.0e-5
