// SPDX-License-Identifier: GPL-3.0-or-later

#include "conversions.h"

#include <cmath>

namespace gr::clutter::python {

namespace {

[[noreturn]] void refuse(const char* name, py::handle value, const char* allowed)
{
    throw py::value_error(std::string(name) + " is " +
                          std::string(py::str("{:.60}").format(py::repr(value))) +
                          ", but must be " + allowed);
}

bool holds_mask(py::handle value, int axes)
{
    if (py::isinstance<py::list>(value) || py::isinstance<py::tuple>(value))
        return axes > 0 && std::any_of(value.begin(), value.end(), [&](py::handle part) {
                   return holds_mask(part, axes - 1);
               });
    return py::isinstance<py::array>(value) && py::hasattr(value, "mask") &&
           py::module_::import("numpy.ma").attr("is_masked")(value).cast<bool>();
}

} // namespace

double to_number(const char* name, py::handle value)
{
    const double number = PyFloat_AsDouble(value.ptr());
    if (number == -1 && PyErr_Occurred() != nullptr) {
        PyErr_Clear();
        refuse(name, value, "a number");
    }
    return number;
}

std::optional<double> to_optional_number(const char* name, py::handle value)
{
    return value.is_none() ? std::nullopt : std::optional(to_number(name, value));
}

index to_count(const char* name, py::handle value)
{
    constexpr double most_exact = 9e15;
    const double number = to_number(name, value);
    if (number != std::floor(number) || std::abs(number) > most_exact)
        refuse(name, value, number != std::floor(number) ? "a whole number" : "smaller");
    return static_cast<index>(number);
}

std::optional<index> to_optional_count(const char* name, py::handle value)
{
    return value.is_none() ? std::nullopt : std::optional(to_count(name, value));
}

core::shrinkage_setting to_shrinkage(py::handle value)
{
    if (py::isinstance<py::str>(value))
        return value.cast<std::string>();
    return to_number("shrinkage", value);
}

core::tyler_options to_tyler_options(py::handle shrinkage, py::handle tolerance)
{
    return { to_shrinkage(shrinkage), to_number("tolerance", tolerance) };
}

std::string to_path(py::handle value)
{
    return py::module_::import("os").attr("fsencode")(value).cast<std::string>();
}

bool is_masked(py::handle value)
{
    // Deeper lists are no array, and may hold themselves.
    constexpr int most_axes = 32;
    return holds_mask(value, most_axes);
}

py::array to_array(
    const char* name, py::handle value, int least_axes, int most_axes, const char* shape)
{
    if (is_masked(value))
        throw py::value_error(std::string(name) +
                              " has masked values, but only samples may have");
    py::array array = py::array::ensure(value);
    if (!array ||
        std::string_view("biufc").find(array.dtype().kind()) == std::string_view::npos)
        refuse(name, value, "a rectangular array of numbers");
    if (array.ndim() < least_axes || array.ndim() > most_axes)
        refuse(("the shape of " + std::string(name)).c_str(), array.attr("shape"), shape);
    return array;
}

const py::array& within_limit(const char* name, const py::array& array)
{
    const auto last = array.ndim() - 1;
    if (array.shape(last) * (last > 0 ? array.shape(last - 1) : 1) >
        core::limits::window_values)
        refuse(
            ("the shape of " + std::string(name)).c_str(), array.attr("shape"),
            ("that of at most " + std::to_string(core::limits::window_values) + " values")
                .c_str());
    return array;
}

std::vector<double> to_numbers(const char* name, py::handle value)
{
    if (value.is_none())
        return {};
    const auto array =
        to_dense<double>(name, to_array(name, value, 0, 1, "that of a list"));
    return { array.data(), array.data() + array.size() };
}

core::sparse_options to_sparse_options(py::handle pfa, const std::string& method)
{
    return { to_optional_number("pfa", pfa), core::sparse_method_named(method) };
}

core::compression_options
to_compression_options(py::handle prior, py::handle noise_after, py::handle energy)
{
    const std::vector<double> powers = to_numbers("prior", prior);
    return { Eigen::Map<const Eigen::VectorXd>(powers.data(),
                                               static_cast<index>(powers.size())),
             to_optional_number("noise_after", noise_after),
             to_optional_number("energy", energy) };
}

} // namespace gr::clutter::python
