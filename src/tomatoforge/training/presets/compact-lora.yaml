model: compact
method: lora
steps: 800
crop: 252
