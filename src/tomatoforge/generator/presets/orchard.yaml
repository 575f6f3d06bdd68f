# Rows of tall-spindle apple trees in late summer, seen side-on from the aisle. The spacings are those of
# the apple REFPOP orchards. For trees without leaves, set crop.stage to dormant.
size: [480, 640]
frames_per_scene: 8
crop:
  plants: [apple]
  days: [110, 195]
  age_spread: 15
site:
  kind: orchard
light:
  sources: {day: 1, sodium: 0, led: 0, flash: 0}
  latitude: [41, 51]
  day_of_year: [200, 275]
  hour: [8, 17]
camera:
  views: {aisle: 1, along: 0, overview: 0, truss: 0, macro: 0}
  field_of_view: [64, 94]
  roll: [-5, 5]
  aisle_distance: [0.5, 0.74]
  aisle_height: [0.3, 0.5]
  aisle_swing: [-15, 15]
