// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/api.h>

#include <Eigen/Core>

#include <complex>
#include <memory>
#include <type_traits>

/*!
 * The algorithms, free of GNU Radio. Templates exist for double and for
 * std::complex<double>. Snapshots, steering vectors and atoms are columns, which is the
 * memory layout of NumPy's rows. An object serves one thread at a time.
 */
namespace gr::clutter::core {

using index = Eigen::Index;
using complex = std::complex<double>;

template <class T>
using matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
template <class T>
using matrix_in = const Eigen::Ref<const matrix<T>>&;
template <class T>
using matrix_out = Eigen::Ref<matrix<T>>;

template <class T>
constexpr bool is_complex = Eigen::NumTraits<T>::IsComplex != 0;

//! The type in which the core works on samples of type Sample.
template <class Sample>
using wide = std::conditional_t<is_complex<Sample>, complex, double>;

//! Owns an object whose type only one source file knows. It brings its own deleter, so
//! the class that holds it needs no destructor or moves of its own.
template <class T>
struct opaque : std::unique_ptr<T, void (*)(T*)> {
    opaque() : opaque::unique_ptr(nullptr, nullptr) {}
    opaque(T* owned) : opaque::unique_ptr(owned, [](T* object) { delete object; }) {}
};

//! Sizes past these are refused before anything is allocated.
namespace limits {
constexpr index dim = 4096;              //!< Values in a snapshot.
constexpr index vectors = 1 << 20;       //!< Steering vectors or atoms.
constexpr index window_values = 1 << 27; //!< Snapshots in a window times their length.
} // namespace limits

} // namespace gr::clutter::core
