// SPDX-License-Identifier: GPL-3.0-or-later

#include "conversions.h"
#include "core/support/require.h"

#include <gnuradio/clutter/core/anmf.h>
#include <gnuradio/clutter/core/batch.h>
#include <gnuradio/clutter/sim/scene.h>

// These return tuples; functions.py documents them and names the fields.
namespace gr::clutter::python {

namespace {

constexpr const char* snapshots_shape = "(snapshots, N), or (problems, snapshots, N)";

bool is_complex(py::handle value)
{
    const py::array array = py::array::ensure(value);
    return array && holds_complex(array);
}

//! One problem, or a batch of them, as blocks of columns.
template <class T>
struct problems {
    problems(const py::array& snapshots, py::handle thread_count)
        : array(to_dense<T>("snapshots", within_limit("snapshots", snapshots))),
          count(array.ndim() == 3 ? array.shape(0) : 1),
          length(array.shape(array.ndim() - 2)),
          dim(array.shape(array.ndim() - 1)),
          columns(columns_of(array))
    {
        // Starting a thread costs about as much as a fit to this many values.
        constexpr index values_per_thread = 4096;
        const index most = array.size() / values_per_thread;
        threads = to_optional_count("threads", thread_count)
                      .value_or(most < 2 ? 1 : std::min(core::all_cores(), most));
        core::require_between("threads", threads, 1, 1024);
    }

    auto operator[](index problem) const
    {
        return columns.middleCols(problem * length, length);
    }

    dense_array<T> array;
    index count;
    index length;
    index dim;
    Eigen::Map<const core::matrix<T>> columns;
    index threads;
};

//! A new array with one entry of the given shape for each problem.
template <class T>
class results
{
public:
    template <class... Sizes>
    explicit results(index count, Sizes... sizes)
        : d_array(std::vector<py::ssize_t>{ count, sizes... }),
          d_values(d_array.mutable_data()),
          d_size((1 * ... * sizes))
    {
    }

    T& operator[](index problem) { return d_values[problem]; }
    //! The entry, transposed: its rows are these columns.
    Eigen::Map<core::matrix<T>> columns(index problem, index length)
    {
        return { d_values + problem * d_size, length, length > 0 ? d_size / length : 0 };
    }
    const py::array& array() const { return d_array; }

private:
    dense_array<T> d_array;
    T* d_values;
    index d_size;
};

template <class T>
py::tuple estimate_covariance(const problems<T>& batch,
                              const core::covariance_options& options,
                              const core::matrix<T>& steering)
{
    const auto make_estimator = [&] {
        return core::covariance_estimator<T>(batch.dim, batch.length, options, steering);
    };
    make_estimator();
    const index dim = options.dim_out(batch.dim);
    results<T> matrices(batch.count, dim, dim);
    results<double> shrinkage(batch.count);
    results<index> iterations(batch.count);
    results<index> status(batch.count);
    results<index> rank(batch.count);
    {
        const py::gil_scoped_release release;
        core::solve_batch(batch.count, batch.threads, [&] {
            return [&, estimator = make_estimator()](index i) mutable {
                auto matrix = matrices.columns(i, dim);
                const core::fit_summary summary = estimator.estimate(batch[i], matrix);
                if constexpr (core::is_complex<T>)
                    matrix = matrix.conjugate(); // The transpose, as it is Hermitian.
                shrinkage[i] = summary.shrinkage;
                iterations[i] = summary.iterations;
                status[i] = summary.status;
                rank[i] = summary.rank;
            };
        });
    }
    return py::make_tuple(matrices.array(), shrinkage.array(), iterations.array(),
                          status.array(), rank.array());
}

template <class T>
py::tuple anmf(const py::array& cell_array,
               py::handle steering_vectors,
               const py::array& training_array,
               const core::anmf_options& options)
{
    const auto cell_values = to_dense<T>("cells", cell_array);
    const auto training_values =
        to_dense<T>("training", within_limit("training", training_array));
    const auto cells = columns_of(cell_values);
    const auto training = columns_of(training_values);
    const auto steering = to_vectors<T>("steering", steering_vectors);
    core::anmf<T> detector(steering, training.cols(), options);
    for (const auto& [name, length] :
         { std::pair("the length of a cell", cells.rows()),
           std::pair("the length of a training snapshot", training.rows()) })
        core::require(length == steering.rows(), name, length,
                      "that of the steering vectors, ", steering.rows());

    dense_array<double> statistics({ cells.cols(), steering.cols() });
    Eigen::Map<core::matrix<double>> columns(statistics.mutable_data(), steering.cols(),
                                             cells.cols());
    core::fit_summary summary;
    {
        const py::gil_scoped_release release;
        summary = detector.train(training);
        summary.status |= detector.test(cells, columns);
    }
    return py::make_tuple(
        statistics, dense_array<double>(steering.cols(), detector.thresholds().data()),
        summary.status, summary.shrinkage, summary.rank);
}

template <class T>
py::array design_compression(py::handle dictionary,
                             py::handle background,
                             index dim_out,
                             const core::compression_options& options)
{
    const auto atoms = to_vectors<T>("dictionary", dictionary);
    core::require_vectors<T>("dictionary", atoms);
    const core::matrix<T> covariance =
        background.is_none() ? core::matrix<T>::Identity(atoms.rows(), atoms.rows())
                             : to_matrix<T>("background", background);
    core::compression<T> design;
    {
        const py::gil_scoped_release release;
        design = core::design_compression<T>(atoms, covariance, dim_out, options);
    }
    return from_matrix(design.projection);
}

template <class T>
py::tuple reconstruct(const problems<T>& batch,
                      const core::sparse_model<T>& model,
                      const core::sparse_options& options)
{
    core::require(model.dictionary.rows() == batch.dim, "the length of the atoms",
                  model.dictionary.rows(), "that of a snapshot, ", batch.dim);
    // NumPy's zeros cost nothing until they are written, and most amplitudes stay zero.
    const auto zeros = py::module_::import("numpy").attr("zeros");
    const index atoms = model.dictionary.cols();
    auto amplitudes =
        zeros(py::make_tuple(batch.count, batch.length, atoms), py::dtype::of<T>())
            .template cast<dense_array<T>>();
    results<double> powers(batch.count, atoms);
    results<T> backgrounds(batch.count, batch.dim, batch.dim);
    results<index> status(batch.count);
    results<index> rank(batch.count);
    results<double> effective(batch.count);
    std::vector<std::vector<core::source>> sources(batch.count);
    std::vector<std::vector<double>> iteration_costs(batch.count);

    T* const all_amplitudes = amplitudes.mutable_data();
    const auto keep = [&](index i, const core::reconstruction<T>& result) {
        Eigen::Map<core::matrix<T>> frame(all_amplitudes + i * atoms * batch.length,
                                          atoms, batch.length);
        powers.columns(i, atoms).setZero();
        index row = 0;
        for (const core::source& source : result.sources) {
            powers.columns(i, atoms)(source.atom) = source.power;
            frame.row(source.atom) = result.amplitudes.row(row++);
        }
        backgrounds.columns(i, batch.dim) = result.background.transpose();
        status[i] = result.status;
        rank[i] = result.rank;
        effective[i] = result.effective_snapshots;
        sources[i] = result.sources;
        iteration_costs[i] = result.costs;
    };
    {
        const py::gil_scoped_release release;
        core::solve_batch(batch.count, batch.threads, [&] {
            return [&, solver = core::reconstructor<T>(model, batch.length, options),
                    result = core::reconstruction<T>()](index i) mutable {
                solver.reconstruct(batch[i], result);
                keep(i, result);
            };
        });
    }

    py::list supports;
    py::list positions;
    py::list position_sigmas;
    py::list costs;
    for (index i = 0; i < batch.count; ++i) {
        const auto size = static_cast<index>(sources[i].size());
        results<index> support(size);
        results<double> position(size);
        results<double> sigma(size);
        for (index s = 0; s < size; ++s) {
            support[s] = sources[i][s].atom;
            position[s] = sources[i][s].position;
            sigma[s] = sources[i][s].position_sigma;
        }
        supports.append(support.array());
        positions.append(position.array());
        position_sigmas.append(sigma.array());
        costs.append(dense_array<double>(static_cast<index>(iteration_costs[i].size()),
                                         iteration_costs[i].data()));
    }
    return py::make_tuple(supports, powers.array(), amplitudes, backgrounds.array(),
                          status.array(), positions, rank.array(), effective.array(),
                          costs, position_sigmas);
}

//! Calls body with a complex number if any value is complex, else with a real one.
template <class Body>
auto for_type_of(std::initializer_list<py::handle> values, const Body& body)
{
    return std::any_of(values.begin(), values.end(), is_complex) ? body(core::complex())
                                                                 : body(0.0);
}

} // namespace

void bind_functions(py::module_& module)
{
    using py::handle;
    module.def("is_masked", &is_masked);
    module.def("estimate_covariance", [](handle snapshots, handle shrinkage,
                                         const std::string& estimator, handle steering,
                                         handle tolerance, handle threads,
                                         bool forward_backward, handle subarray,
                                         const std::string& structure) {
        const py::array array = to_array("snapshots", snapshots, 2, 3, snapshots_shape);
        const core::covariance_options options{ to_tyler_options(shrinkage, tolerance),
                                                core::estimator_named(estimator),
                                                forward_backward,
                                                to_count("subarray", subarray),
                                                core::structure_named(structure) };
        const handle used =
            options.shrinkage.kind() == core::shrinkage_setting::rule::max_pd
                ? steering
                : py::none();
        return for_type_of({ array, used }, [&](auto type) {
            using T = decltype(type);
            return estimate_covariance<T>({ array, threads }, options,
                                          to_vectors<T>("steering", used));
        });
    });
    module.def("anmf", [](handle cells, handle steering, handle training, handle pfa,
                          handle shrinkage, handle tolerance, handle integration,
                          const std::string& method) {
        const py::array cell_array = to_array("cells", cells, 1, 2, "(cells, N)");
        const py::array training_array =
            to_array("training", training, 2, 2, "(snapshots, N)");
        const core::anmf_options options{ to_tyler_options(shrinkage, tolerance),
                                          to_number("pfa", pfa),
                                          to_count("integration", integration),
                                          core::detector_method_named(method) };
        return for_type_of({ cell_array, steering, training_array }, [&](auto type) {
            return anmf<decltype(type)>(cell_array, steering, training_array, options);
        });
    });
    module.def("design_compression",
               [](handle dictionary, handle background, handle dim_out, handle prior,
                  handle noise_after, handle energy) {
                   return for_type_of({ dictionary, background }, [&](auto type) {
                       return design_compression<decltype(type)>(
                           dictionary, background, to_count("dim_out", dim_out),
                           to_compression_options(prior, noise_after, energy));
                   });
               });
    module.def("reconstruct", [](handle snapshots, handle dictionary, handle interference,
                                 handle pfa, const std::string& method, handle threads) {
        const py::array array = to_array("snapshots", snapshots, 2, 3, snapshots_shape);
        return for_type_of({ array, dictionary, interference }, [&](auto type) {
            using T = decltype(type);
            return reconstruct<T>({ array, threads },
                                  to_sparse_model<T>(dictionary, interference),
                                  to_sparse_options(pfa, method));
        });
    });
    module.def("tones", [](handle dim, handle frequencies, bool real) {
        const auto rows = [&](auto type) {
            using T = decltype(type);
            return from_matrix<T>(sim::tones<T>(to_count("dim", dim),
                                                to_numbers("frequencies", frequencies))
                                      .transpose());
        };
        return real ? rows(0.0) : rows(core::complex());
    });
}

} // namespace gr::clutter::python
