// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/compression.h>
#include <gnuradio/clutter/core/covariance.h>
#include <gnuradio/clutter/core/sparse.h>

#include <pybind11/complex.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <string>

/*!
 * From Python's values to the core's. NumPy's rows are the core's columns, so snapshots
 * and vectors cross without a transpose, and true matrices need one.
 */
namespace gr::clutter::python {

namespace py = pybind11;
using namespace py::literals;
using core::index;

//! Accepts a whole float such as 32.0, which is what a division in GRC gives.
index to_count(const char* name, py::handle value);
std::optional<index> to_optional_count(const char* name, py::handle value);
double to_number(const char* name, py::handle value);
std::optional<double> to_optional_number(const char* name, py::handle value);
core::tyler_options to_tyler_options(py::handle shrinkage, py::handle tolerance);
core::shrinkage_setting to_shrinkage(py::handle value);
std::string to_path(py::handle value);

//! Whether an array, or one in nested lists, has a masked value.
bool is_masked(py::handle value);

//! An array of numbers, none masked, with `least_axes` to `most_axes` axes, described by
//! `shape`.
py::array to_array(
    const char* name, py::handle value, int least_axes, int most_axes, const char* shape);

//! Refuses, before it is copied, an array whose last two axes hold too many values.
const py::array& within_limit(const char* name, const py::array& array);

inline bool holds_complex(const py::array& array) { return array.dtype().kind() == 'c'; }

template <class T>
using dense_array = py::array_t<T, py::array::c_style | py::array::forcecast>;

//! Contiguous values of type T. Complex values are refused if T is real.
template <class T>
dense_array<T> to_dense(const char* name, const py::array& array)
{
    if (!core::is_complex<T> && holds_complex(array))
        throw py::value_error(std::string(name) + " is complex, but must be real here");
    return dense_array<T>(array);
}

//! The array's last axis as columns.
template <class T>
Eigen::Map<const core::matrix<T>> columns_of(const dense_array<T>& array)
{
    const index length = array.shape(array.ndim() - 1);
    return { array.data(), length, length > 0 ? array.size() / length : 0 };
}

//! One vector, or several as rows; None gives none.
template <class T>
core::matrix<T> to_vectors(const char* name, py::handle value)
{
    if (value.is_none())
        return {};
    return columns_of(to_dense<T>(
        name, within_limit(name, to_array(name, value, 1, 2, "(vectors, N)"))));
}

//! None gives an empty matrix.
template <class T>
core::matrix<T> to_matrix(const char* name, py::handle value)
{
    if (value.is_none())
        return {};
    return columns_of(to_dense<T>(name, to_array(name, value, 2, 2, "(N, N)")))
        .transpose();
}

std::vector<double> to_numbers(const char* name, py::handle value);

template <class T>
py::array from_matrix(const core::matrix<T>& matrix)
{
    dense_array<T> array({ matrix.rows(), matrix.cols() });
    Eigen::Map<core::matrix<T>>(array.mutable_data(), matrix.cols(), matrix.rows()) =
        matrix.transpose();
    return array;
}

template <class T>
core::sparse_model<T> to_sparse_model(py::handle dictionary, py::handle interference)
{
    core::sparse_model<T> model;
    model.dictionary = to_vectors<T>("dictionary", dictionary);
    if (!interference.is_none()) {
        const auto array = to_dense<T>(
            "interference", to_array("interference", interference, 3, 3, "(J, Q, N)"));
        model.interference = columns_of(array);
        model.interferer_dim = array.size() > 0 ? array.shape(1) : 0;
    }
    return model;
}

core::sparse_options to_sparse_options(py::handle pfa, const std::string& method);
core::compression_options
to_compression_options(py::handle prior, py::handle noise_after, py::handle energy);

} // namespace gr::clutter::python
