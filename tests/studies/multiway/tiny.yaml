multiway: {depth: 2}
