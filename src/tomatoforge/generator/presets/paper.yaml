# The scope of the tomato paper's dataset: about 50 cherry plants, lateral and elevated views, daylight.
frames: 68000
validation_share: 0.0816617647 # 5,553 frames
crop:
  plants: [cherry]
  days: [30, 190]
site:
  rows: {count: 4, plants_per_row: 12}
  house: {glasshouse: 1, tunnel: 0}
  bed: {gutter: 1, mulch: 0, soil: 0, pots: 0}
light:
  sources: {day: 1, sodium: 0, led: 0, flash: 0}
camera:
  views: {aisle: 3, overview: 1, along: 0, truss: 0, macro: 0}
