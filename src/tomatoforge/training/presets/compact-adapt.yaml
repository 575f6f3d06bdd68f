# Going on from a tuned compact model, such as the ready one: gentler rates keep what it knows.
extends: compact-lora
model: tomato
optimiser: {head_rate: 7e-4, encoder_rate: 5e-4}
augmentation: {zoom: [0.8, 2]}
