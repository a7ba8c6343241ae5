hidden: [4]
replay: 64
warm_up: 16
batch: 8
evaluations: 1
evaluation_episodes: 1
