# SPDX-License-Identifier: GPL-3.0-or-later
id: clutter_covariance_estimator
label: Covariance Estimator
category: '[Clutter]'
flags: [python]

parameters:
- id: type
  label: Type
  dtype: enum
  default: complex
  options: [complex, float]
  option_labels: [Complex, Float]
  option_attributes:
    fcn: [c, f]
  hide: part
- id: dim
  label: Dimension
  dtype: real
  default: '16'
- id: num_snapshots
  label: Snapshots
  dtype: real
  default: '64'
- id: overlap
  label: Overlap
  dtype: real
  default: '0'
  hide: ${ 'none' if overlap else 'part' }
- id: forward_backward
  label: Forward-Backward
  dtype: bool
  default: 'False'
  options: ['True', 'False']
  option_labels: ['Yes', 'No']
  hide: ${ 'none' if forward_backward else 'part' }
- id: subarray
  label: Subarray
  dtype: real
  default: '0'
  hide: ${ 'none' if subarray else 'part' }
- id: structure
  label: Structure
  dtype: enum
  default: 'none'
  options: [none, auto, low_rank, toeplitz]
  option_labels: ['None', Auto, Low rank, Toeplitz]
  hide: ${ 'part' if structure == 'none' else 'none' }
- id: estimator
  label: Estimator
  dtype: enum
  default: 'tyler'
  options: [tyler, sample]
  option_labels: [Tyler, Sample]
# A string, so that a rule needs no quotes. GRC then quotes numbers and numeric variables
# too, which the templates undo.
- id: shrinkage
  label: Shrinkage
  dtype: string
  default: 'auto'
  options: [auto, cwh, shape, shape_full, max_pd]
  hide: ${ 'none' if estimator == 'tyler' else 'part' }
- id: steering
  label: Steering Vector
  dtype: raw
  default: 'None'
  hide: ${ 'none' if shrinkage == 'max_pd' else 'part' }
- id: streams
  label: Parallel Streams
  dtype: bool
  default: 'False'
  options: ['True', 'False']
  option_labels: ['Yes', 'No']
  hide: part
- id: tolerance
  label: Tolerance
  category: Advanced
  dtype: real
  default: '1e-3'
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
  dtype: ${ type }
  vlen: ${ 1 if streams else int(dim) }
  multiplicity: ${ int(dim) if streams else 1 }
- id: reset
  domain: message
  optional: true

outputs:
- label: out
  domain: stream
  dtype: ${ type }
  vlen: ${ int(subarray or dim) ** 2 }
- id: covariance
  domain: message
  optional: true

asserts:
- "${ dim % 1 == 0 and dim >= 1  # a whole number }"
- ${ dim <= 1024 }
- "${ num_snapshots % 1 == 0 and num_snapshots >= 1  # a whole number }"
- "${ overlap % 1 == 0 and 0 <= overlap < num_snapshots  # a whole number }"
- "${ subarray % 1 == 0 and 0 <= subarray <= dim  # a whole number }"
- ${ shrinkage != '' }
- "${ shrinkage != 'max_pd' or steering is not None  # max_pd needs a steering vector }"
- "${ steering is None or np.size(steering) == dim  # one vector }"
- ${ tolerance > 0 }
- ${ snapshot_rate >= 0 }

templates:
  imports: |-
    from gnuradio import clutter
    import numpy as np
  make: |-
    clutter.covariance_estimator_${type.fcn}(
        dim=${dim},
        num_snapshots=${num_snapshots},
        estimator='${estimator}',
        shrinkage=${ shrinkage if shrinkage() in ('auto', 'cwh', 'shape', 'shape_full', 'max_pd') else shrinkage() },
        steering=${steering or None},
        streams=${streams},
        tolerance=${tolerance},
        snapshot_rate=${snapshot_rate},
        overlap=${overlap},
        forward_backward=${forward_backward},
        subarray=${subarray},
        structure='${structure}',
    )
  callbacks:
  - set_shrinkage(${ shrinkage if shrinkage() in ('auto', 'cwh', 'shape', 'shape_full', 'max_pd') else shrinkage() })

documentation: |-
  Estimates the covariance E[x x^H] of each window of snapshots. Tyler's estimator is \
  robust to heavy-tailed clutter and, with shrinkage, works with fewer snapshots than \
  dimensions.

  Inputs
  in: Snapshots of N values, as one stream of vectors or, with Parallel Streams, as N \
  streams.
  reset: Any message ends the window early.

  Outputs
  out: One N x N matrix for each window, column by column.
  covariance: The same matrix as a PDU, with index, shape, snapshots, rank, shrinkage, \
  status and, where known, rx_time. The Compressor accepts it.

  Tags
  index, rx_time: The number and the time of the window's first snapshot.
  effective_snapshots: The effective number of independent snapshots in a window.
  centred: The covariance about the mean, if the window holds a constant. The Direction \
  Spectrum uses it to ignore DC offsets.
  status: This marks each change of the clutter.Status flags, which are 0 when all is \
  well.

  Parameters
  Dimension: The length of a snapshot, N.
  Snapshots: The length of a window. A window ends early at the end of the stream, at a \
  jump in rx_time and at a retune.
  Overlap: The number of snapshots that each window shares with the one before it.
  Forward-Backward: Averages the estimate with that of the reversed, conjugated array. \
  This suits a uniform linear array. For a circular one, use the Direction Spectrum's \
  option instead.
  Subarray: If this is above 0, the estimate is spatially smoothed over all subarrays of \
  that length in a uniform linear array, which separates a source from its echoes. The \
  matrix then has that size.
  Structure: Low rank models a few strong eigenvalues over white noise. Toeplitz suits \
  pulse trains and uniform linear arrays. Auto takes the one that is expected to predict \
  new snapshots better.
  Estimator: Tyler's estimator, or the plain sample covariance.
  Shrinkage: How far the estimate is drawn towards the identity. Give a rule, which is \
  auto (leave-one-out likelihood), cwh, shape, shape_full or max_pd, or a number or \
  variable from 0 to 1. 0 is Tyler's plain estimator, which needs more than N snapshots. \
  It can change while running.
  Steering Vector: N values, which only the rule max_pd uses.
  Tolerance: The relative residual at which the estimator stops iterating.
  Snapshot Rate: Snapshots per second, which is used to check and to compute rx_time. 0 \
  takes it from rx_rate tags.

file_format: 1
