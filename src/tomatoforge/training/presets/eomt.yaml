extends: deeplabv3plus
model: eomt
optimiser: {head_rate: 2.0e-4}
