# SPDX-License-Identifier: GPL-3.0-or-later
id: clutter_beamformer
label: Beamformer
category: '[Clutter]/Arrays'
flags: [python]

parameters:
- id: dim
  label: Channels
  dtype: real
  default: '5'
- id: num_snapshots
  label: Snapshots
  dtype: real
  default: '1024'
- id: steering
  label: Steering Vector
  dtype: raw
  default: 'None'
- id: pointing_error_deg
  label: Pointing Error (deg)
  dtype: real
  default: '3'
  hide: part
- id: streams
  label: Parallel Streams
  dtype: bool
  default: 'False'
  options: ['True', 'False']
  option_labels: ['Yes', 'No']
  hide: part
- id: estimator
  label: Estimator
  category: Advanced
  dtype: enum
  default: 'sample'
  options: [sample, tyler]
  option_labels: [Sample, Tyler]
  hide: part
- id: snapshot_rate
  label: Snapshot Rate
  category: Advanced
  dtype: real
  default: '0'
  hide: part

inputs:
- label: in
  domain: stream
  dtype: complex
  vlen: ${ 1 if streams else int(dim) }
  multiplicity: ${ int(dim) if streams else 1 }
- id: reset
  domain: message
  optional: true

outputs:
- label: out
  domain: stream
  dtype: complex

asserts:
- "${ dim % 1 == 0 and dim >= 1  # a whole number }"
- "${ num_snapshots % 1 == 0 and num_snapshots >= 2 * dim  # a whole number }"
- "${ steering is None or np.size(steering) == dim  # one vector }"
- ${ 0 <= pointing_error_deg <= 45 }
- ${ snapshot_rate >= 0 }

templates:
  imports: |-
    from gnuradio import clutter
    import numpy as np
  make: |-
    clutter.beamformer_c(
        dim=${dim},
        num_snapshots=${num_snapshots},
        steering=${steering or None},
        pointing_error_deg=${pointing_error_deg},
        estimator='${estimator}',
        streams=${streams},
        snapshot_rate=${snapshot_rate},
    )
  callbacks:
  - set_steering(${steering or None})

documentation: |-
  Joins an array's channels into one, with nulls on the jammers.

  Inputs
  in: snapshots, as one stream of vectors of length N or, with Parallel Streams, as N \
  streams.
  reset: any message ends the window early.

  Outputs
  out: one sample for each snapshot. It lags by a window.

  Parameters
  Channels: N.
  Snapshots: each window of so many gets its own weights.
  Steering Vector: the wanted direction, such as clutter.array_steering('uca:5:0.2', \
  40, 433e6), which passes with a gain of 1 (MVDR). With None, the output is the first \
  channel less what the others predict of it (power inversion); that suits signals \
  under the noise, and cancels stronger ones. It can change while running.
  Pointing Error: how far from that direction the wanted signal is looked for.
  Estimator: Sample nulls pulsed jammers too. Tyler ignores short bursts.
  Snapshot Rate: snapshots per second, to check rx_time. 0 takes it from rx_rate tags.

file_format: 1
