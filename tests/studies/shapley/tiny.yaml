shapley:
  nodes: 200
  compare: {fen: 8/2k5/2q5/8/4R3/4RK2/8/8 w - - 0 1, nodes: 400}
  positions:
    - name: pins
      fen: k7/rqQ3K1/8/8/8/5B2/8/8 w - - 0 1
      claim: {text: the bishop outweighs the queen., outweighs: [[f3, b7]]}
