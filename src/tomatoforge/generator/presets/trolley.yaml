# Each scene is one ordered run of a scouting trolley, for tracking and counting.
site:
  bed: {gutter: 1, mulch: 0, soil: 0, pots: 0}
camera:
  views: {trolley: 1, aisle: 0, overview: 0, along: 0, truss: 0, macro: 0}
  aisle_height: [0.15, 0.4]
