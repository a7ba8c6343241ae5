# Copy this file, change it, and pass it as params_file:=FILE or --params FILE.
# docs/reference.md lists every setting. Those under /** reach each node that has them.
avoidance:
  ros__parameters:
    safety_check: true
vessel_sim:
  ros__parameters:
    report_period: 60.0
