outcomes: [no, yes]
factors: {a: yes, b: no, c: }
constraints: ['a -> ~b']
cases:
- {facts: [a,c], outcome: yes, reason: [c]}
- {facts: [b], outcome: no}
