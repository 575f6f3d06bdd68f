# The paper gives the epochs and the cosine schedule. The rates are Meta's; the rest is ours.
extends: sam3-lora
method: full
epochs: 10
optimiser: {head_rate: 8.0e-5, encoder_rate: 2.5e-5, text_rate: 5.0e-6}
gradient_checkpointing: true
