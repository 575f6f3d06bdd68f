# The paper's eight models, with the zero-shot one scored both with and without presence gating.
models:
  zero-shot-sam3: {model: sam3, inference: {presence_gating: true}}
  zero-shot-sam3-ungated: {model: sam3, inference: {presence_gating: false}}
  lora-sam3: {train: sam3-lora}
  full-sam3: {train: sam3-full}
  wise-lora-sam3: {blend: lora-sam3, alpha: 0.75}
  wise-full-sam3: {blend: full-sam3, alpha: 0.75}
  deeplabv3plus: {train: deeplabv3plus}
  segformer: {train: segformer}
  eomt: {train: eomt}
