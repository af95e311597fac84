# Two rooms, 8 x 6 m in all, with two doors, desks, shelves, a table and a U-shaped sofa.
image: furnished.png
mode: trinary
resolution: 0.05
origin: [-4.2, -3.2, 0]
negate: 0
occupied_thresh: 0.65
free_thresh: 0.196
