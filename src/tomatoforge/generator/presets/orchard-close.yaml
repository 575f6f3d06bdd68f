# Phone pictures from an arm's length or two, of trees whose foliage hangs low and hides much of the trunk.
extends: orchard
crop:
  plants:
    - {extends: apple, first_branch_m: [0.35, 0.8], branch_m: [0.55, 0.95], leaves_per_spur: [3, 8], whitened_share: 0.4}
  days: [150, 200]
site:
  rows: {plant_spacing: [0.9, 1.4]}
  staked_share: 0.8
  fallen_fruit: [5, 40]
camera:
  field_of_view: [55, 72]
  aisle_distance: [0.42, 0.58]
  aisle_height: [0.25, 0.4]
