// SPDX-License-Identifier: GPL-3.0-or-later

#include "blocks/runtime/messages.h"

#include "core/support/require.h"

namespace gr::clutter {

namespace {

pmt::pmt_t uniform_vector(std::size_t size, const float* values)
{
    return pmt::init_f32vector(size, values);
}
pmt::pmt_t uniform_vector(std::size_t size, const double* values)
{
    return pmt::init_f64vector(size, values);
}
pmt::pmt_t uniform_vector(std::size_t size, const std::complex<float>* values)
{
    return pmt::init_c32vector(size, values);
}
pmt::pmt_t uniform_vector(std::size_t size, const std::complex<double>* values)
{
    return pmt::init_c64vector(size, values);
}

template <class T, class Stored>
core::matrix<T> widened(const pmt::pmt_t& vector, core::index rows, core::index cols)
{
    std::size_t bytes = 0;
    const auto* values =
        static_cast<const Stored*>(pmt::uniform_vector_elements(vector, bytes));
    return Eigen::Map<const core::matrix<Stored>>(values, rows, cols).template cast<T>();
}

} // namespace

const names& keys()
{
    static const names interned;
    return interned;
}

pmt::pmt_t to_pmt(const core::timestamp& time)
{
    // Other blocks throw on any other type, so seconds before 1970 wrap around.
    return pmt::make_tuple(pmt::from_uint64(time.seconds),
                           pmt::from_double(time.fraction));
}

std::optional<double> to_number(const pmt::pmt_t& value)
{
    if (pmt::is_uint64(value))
        return double(pmt::to_uint64(value));
    if ((pmt::is_real(value) || pmt::is_integer(value)) &&
        std::isfinite(pmt::to_double(value)))
        return pmt::to_double(value);
    return std::nullopt;
}

std::optional<core::timestamp> to_timestamp(const pmt::pmt_t& value)
{
    if (!pmt::is_tuple(value) || pmt::length(value) != 2)
        return std::nullopt;
    const pmt::pmt_t whole = pmt::tuple_ref(value, 0);
    const auto seconds = pmt::is_uint64(whole)
                             ? double(static_cast<std::int64_t>(pmt::to_uint64(whole)))
                             : to_number(whole);
    const auto fraction = to_number(pmt::tuple_ref(value, 1));
    constexpr double farthest = 1e15;
    if (!seconds || !fraction || std::abs(*seconds) + std::abs(*fraction) > farthest)
        return std::nullopt;
    return core::timestamp{} + *seconds + *fraction;
}

template <class Stored>
pmt::pmt_t to_uniform_vector(core::matrix_in<core::wide<Stored>> matrix)
{
    const core::matrix<Stored> stored = matrix.template cast<Stored>();
    return uniform_vector(stored.size(), stored.data());
}

template <class T>
core::matrix<T> to_matrix(const pmt::pmt_t& value, core::index rows, core::index cols)
{
    const pmt::pmt_t vector = pmt::is_pair(value) ? pmt::cdr(value) : value;
    core::require(pmt::is_uniform_vector(vector), "the matrix", "of another type",
                  "a uniform vector or a PDU");
    core::require(static_cast<core::index>(pmt::length(vector)) == rows * cols,
                  "the matrix's number of values", pmt::length(vector), rows, " x ",
                  cols);
    if constexpr (core::is_complex<T>) {
        if (pmt::is_c32vector(vector))
            return widened<T, std::complex<float>>(vector, rows, cols);
        if (pmt::is_c64vector(vector))
            return widened<T, std::complex<double>>(vector, rows, cols);
    }
    if (pmt::is_f32vector(vector))
        return widened<T, float>(vector, rows, cols);
    core::require(pmt::is_f64vector(vector), "the matrix's type", "another",
                  core::is_complex<T> ? "floating point" : "real floating point");
    return widened<T, double>(vector, rows, cols);
}

pmt::pmt_t stream_place::to_dict() const
{
    const pmt::pmt_t dict =
        pmt::dict_add(pmt::make_dict(), keys().index, pmt::from_uint64(index));
    return time ? pmt::dict_add(dict, keys().rx_time, to_pmt(*time)) : dict;
}

template pmt::pmt_t to_uniform_vector<float>(core::matrix_in<double>);
template pmt::pmt_t to_uniform_vector<double>(core::matrix_in<double>);
template pmt::pmt_t
    to_uniform_vector<std::complex<float>>(core::matrix_in<core::complex>);
template pmt::pmt_t to_uniform_vector<core::complex>(core::matrix_in<core::complex>);
template core::matrix<double> to_matrix(const pmt::pmt_t&, core::index, core::index);
template core::matrix<core::complex>
to_matrix(const pmt::pmt_t&, core::index, core::index);

} // namespace gr::clutter
