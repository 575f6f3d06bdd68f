# The trunks and crowns of the nearest row, for `trees`. The ready model `trunks` is made with this.
model: compact
method: lora
steps: 750
short_side: 392
crop: 252
head_only: 0.2
negatives: []
loss: {dice: 0.5}
augmentation: {zoom: [0.8, 1.6], rotation: 10}
