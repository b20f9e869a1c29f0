// SPDX-License-Identifier: GPL-3.0-or-later

#include "block_support.h"
#include "geometry.h"

#include <gnuradio/clutter/anmf_detector.h>
#include <gnuradio/clutter/compressor.h>
#include <gnuradio/clutter/covariance_estimator.h>
#include <gnuradio/clutter/sparse_reconstructor.h>

namespace gr::clutter::python {

namespace {

template <class Sample>
void bind_covariance_estimator(py::module_& module, const char* name)
{
    using block = covariance_estimator<Sample>;
    using T = core::wide<Sample>;
    block_class<block>(module, name,
                       R"(Estimates E[x x^H] for each window of num_snapshots snapshots.

Output 0 is the matrix, column by column: item.reshape(dim, dim).T in NumPy. The message
port "covariance" carries the same as a PDU. Each window shares overlap snapshots with the
one before it. Other keywords are estimate_covariance's.)")
        .def(py::init([](handle dim, handle num_snapshots, handle shrinkage,
                         const std::string& estimator, handle steering, handle tolerance,
                         bool streams, handle snapshot_rate, handle overlap,
                         bool forward_backward, handle subarray,
                         const std::string& structure) {
                 return block::make(
                     to_count("dim", dim), to_count("num_snapshots", num_snapshots),
                     { to_tyler_options(shrinkage, tolerance),
                       core::estimator_named(estimator), forward_backward,
                       to_count("subarray", subarray), core::structure_named(structure) },
                     to_vectors<T>("steering", steering),
                     to_input_options(streams, snapshot_rate),
                     to_count("overlap", overlap));
             }),
             "dim"_a, "num_snapshots"_a, "shrinkage"_a = "auto", "estimator"_a = "tyler",
             "steering"_a = py::none(), "tolerance"_a = core::tyler_options().tolerance,
             "streams"_a = false, "snapshot_rate"_a = 0, "overlap"_a = 0,
             "forward_backward"_a = false, "subarray"_a = 0, "structure"_a = "none")
        .def("set_shrinkage", setter(&block::set_shrinkage, to_shrinkage), "shrinkage"_a)
        .def("shrinkage", &block::shrinkage, "The value that the latest window used.");
}

template <class Sample>
void bind_anmf_detector(py::module_& module, const char* name)
{
    using block = anmf_detector<Sample>;
    const auto to_steering = [](handle value) {
        return to_steering_bank<core::wide<Sample>>("steering", value);
    };
    const auto to_pfa = [](handle value) { return to_number("pfa", value); };
    block_class<block>(module, name,
                       R"(Tests each snapshot against the rows of steering.

Output 0 is a float statistic for each row, 0 until trained; the optional output 1 is the
thresholds in force. The message port "detections" reports each statistic above its
threshold. The port "events" reports each run of them once, with its length and peak_index;
it bridges up to event_gap snapshots.

training_mode is "sliding" (the num_training snapshots before the cell), "guarded" (the
same, but the first are tested too, and a burst does not train itself away), "both_sides",
"hold" (the first ones) or "stream" (those on a second input, which is read training_lead
snapshots ahead). guard snapshots next to the cell are left out, and refit_interval cells
share a fit; 0 chooses that from the data. With calibrate, the thresholds are corrected by
what the stream shows of their true rate. Other keywords are anmf's.)")
        .def(py::init([=](handle steering, handle num_training, handle pfa,
                          handle shrinkage, handle tolerance, const std::string& mode,
                          handle guard, handle refit_interval, handle training_lead,
                          bool calibrate, bool streams, handle snapshot_rate,
                          handle integration, handle event_gap,
                          const std::string& method) {
                 return block::make(
                     to_steering(steering), to_count("num_training", num_training),
                     { to_tyler_options(shrinkage, tolerance), to_pfa(pfa),
                       to_count("integration", integration),
                       core::detector_method_named(method) },
                     { training_mode_named(mode), to_count("guard", guard),
                       to_count("refit_interval", refit_interval),
                       to_count("training_lead", training_lead), calibrate },
                     to_input_options(streams, snapshot_rate),
                     to_count("event_gap", event_gap));
             }),
             "steering"_a, "num_training"_a, "pfa"_a = core::anmf_options().pfa,
             "shrinkage"_a = "auto", "tolerance"_a = core::tyler_options().tolerance,
             "training_mode"_a = "sliding", "guard"_a = 0, "refit_interval"_a = 0,
             "training_lead"_a = 0, "calibrate"_a = true, "streams"_a = false,
             "snapshot_rate"_a = 0, "integration"_a = 1, "event_gap"_a = 16,
             "method"_a = "auto")
        .def("set_pfa", setter(&block::set_pfa, to_pfa), "pfa"_a)
        .def("set_shrinkage", setter(&block::set_shrinkage, to_shrinkage), "shrinkage"_a)
        .def("set_steering", setter(&block::set_steering, to_steering), "steering"_a);
}

template <class Sample>
void bind_compressor(py::module_& module, const char* name)
{
    using block = compressor<Sample>;
    using T = core::wide<Sample>;
    const auto to_background = [](handle value) {
        return to_matrix<T>("background", value);
    };
    const auto from_design = [](auto part) { return getter(&block::design, part); };
    block_class<block>(
        module, name,
        R"(Shortens each snapshot to dim_out values that keep the dictionary's atoms.

The background to reject is white, or is given, or is estimated from the first num_training
snapshots, or arrives on the message port "covariance". The tag "compression" carries each
matrix from the first sample that it applies to. Other keywords are design_compression's.)")
        .def(py::init([=](handle dictionary, handle dim_out, handle background,
                          handle num_training, handle prior, handle noise_after,
                          handle energy, bool streams, handle snapshot_rate) {
                 return block::make(to_steering_bank<T>("dictionary", dictionary),
                                    to_count("dim_out", dim_out),
                                    to_background(background),
                                    to_count("num_training", num_training),
                                    to_compression_options(prior, noise_after, energy),
                                    to_input_options(streams, snapshot_rate));
             }),
             "dictionary"_a, "dim_out"_a, "background"_a = py::none(),
             "num_training"_a = 0, "prior"_a = py::none(), "noise_after"_a = py::none(),
             "energy"_a = py::none(), "streams"_a = false, "snapshot_rate"_a = 0)
        .def("set_background", setter(&block::set_background, to_background),
             "background"_a)
        .def("matrix", from_design([](const core::compression<T>& design) {
                 return from_matrix(design.projection);
             }),
             "The matrix in force, (dim_out, N).")
        .def("worst_loss_db", from_design([](const core::compression<T>& design) {
                 return design.worst_loss_db;
             }),
             "The largest loss of SINR over the atoms.")
        .def("worst_atom", from_design([](const core::compression<T>& design) {
                 return design.worst_atom;
             }),
             "The atom that loses most.");
}

template <class Sample>
void bind_sparse_reconstructor(py::module_& module, const char* name)
{
    using block = sparse_reconstructor<Sample>;
    using T = core::wide<Sample>;
    block_class<block>(
        module, name,
        R"(Finds the few atoms that explain each frame of num_snapshots snapshots.

Output 0 is every atom's amplitude for every snapshot; the optional output 1 is the frame's
powers at the same rate. The message port "detections" reports each source. Behind a
compressor, set dim_in to its dim_out. Other keywords are reconstruct's.)")
        .def(py::init([](handle dictionary, handle num_snapshots, handle interference,
                         handle pfa, const std::string& method, handle dim_in,
                         bool streams, handle snapshot_rate) {
                 return block::make(to_sparse_model<T>(dictionary, interference),
                                    to_count("num_snapshots", num_snapshots),
                                    to_sparse_options(pfa, method),
                                    to_optional_count("dim_in", dim_in).value_or(0),
                                    to_input_options(streams, snapshot_rate),
                                    to_steering_bank<T>("dictionary", dictionary).view);
             }),
             "dictionary"_a, "num_snapshots"_a, "interference"_a = py::none(),
             "pfa"_a = core::sparse_options().pfa, "method"_a = "search",
             "dim_in"_a = py::none(), "streams"_a = false, "snapshot_rate"_a = 0)
        .def("set_pfa",
             setter(&block::set_pfa,
                    [](handle value) { return to_optional_number("pfa", value); }),
             "pfa"_a)
        .def(
            "set_dictionary",
            setter(&block::set_dictionary,
                   [](handle value) { return to_steering_bank<T>("dictionary", value); }),
            "dictionary"_a);
}

} // namespace

void bind_blocks(py::module_& module)
{
    py::class_<snapshot_processor, gr::block, gr::basic_block,
               std::shared_ptr<snapshot_processor>>(
        module, "snapshot_processor",
        R"(What the blocks that take snapshots have in common.

They take one stream of vectors or, with streams=True, one stream for each value.
snapshot_rate overrides the rx_rate tags in the times of detections. Any message to the
port "reset" restarts the window.)")
        .def("status", &snapshot_processor::status,
             "Every Status flag that has been raised so far.")
        .def("bad_snapshots", &snapshot_processor::bad_snapshots,
             "How many snapshots were zero or not finite.")
        .def("error", &snapshot_processor::error, without_gil(),
             "Why the block ended its stream early, if it did.");

    bind_covariance_estimator<gr_complex>(module, "covariance_estimator_c");
    bind_covariance_estimator<float>(module, "covariance_estimator_f");
    bind_anmf_detector<gr_complex>(module, "anmf_detector_c");
    bind_anmf_detector<float>(module, "anmf_detector_f");
    bind_compressor<gr_complex>(module, "compressor_c");
    bind_compressor<float>(module, "compressor_f");
    bind_sparse_reconstructor<gr_complex>(module, "sparse_reconstructor_c");
    bind_sparse_reconstructor<float>(module, "sparse_reconstructor_f");
}

} // namespace gr::clutter::python
