{across: 1.099, along: 0.1, distance_m: 1.5}
