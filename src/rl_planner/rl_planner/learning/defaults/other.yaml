# For any other Gymnasium task.
default:
  algorithm: a2c
  value:
    n_step: 3
    reward_scale: 0.1
  actor_critic:
    steps: 500_000
    learning_rate: 0.003
    entropy: 0.01
    reward_scale: 0.1
