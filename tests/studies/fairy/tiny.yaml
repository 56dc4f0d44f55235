fairy: {positions: 100}
