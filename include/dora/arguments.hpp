/* How C++ values become arguments of the C interface. Nothing here is for programs to name. */
#ifndef DORA_ARGUMENTS_HPP
#define DORA_ARGUMENTS_HPP

#include <chrono>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include "dora.h"
#include "error.hpp"

namespace dora::detail
{

/* A parameter that takes any kind of string. Only a string_view is copied, to terminate it. */
class Text
{
public:
    Text(const char *text) noexcept : text_(text)
    {
    }

    Text(const std::string &text) : text_(text.c_str())
    {
        refuse_nul(text);
    }

    Text(std::string_view text) : copy_(text), text_(copy_.c_str())
    {
        refuse_nul(text);
    }

    Text(const Text &) = delete;
    Text &operator=(const Text &) = delete;

    const char *c_str() const noexcept
    {
        return text_;
    }

private:
    void refuse_nul(std::string_view text) const
    {
        if (text.find('\0') != std::string_view::npos)
            throw Error(DORA_E_INVALID,
                        "the string \"" + std::string(text_) + "\" has a NUL in it");
    }

    std::string copy_;
    const char *text_;
};

/* Rounds up, and saturates where duration_cast would overflow, as it does for hours::max(). */
template <class Rep, class Period> int64_t timeout_ns(std::chrono::duration<Rep, Period> timeout)
{
    double ns = std::chrono::duration<double, std::nano>(timeout).count();
    if (ns >= static_cast<double>(DORA_FOREVER))
        return DORA_FOREVER;
    return ns > 0 ? static_cast<int64_t>(std::ceil(ns)) : 0;
}

template <class T, void (*Free)(T *)> struct Deleter {
    void operator()(T *object) const noexcept
    {
        Free(object);
    }
};

template <class T, void (*Free)(T *)> using Owned = std::unique_ptr<T, Deleter<T, Free>>;

template <class T> constexpr bool is_text = std::is_convertible_v<const T &, std::string_view>;

/* The element of a contiguous container, const if the container's elements are. */
template <class Container>
using Element = std::remove_pointer_t<decltype(std::data(std::declval<Container &>()))>;

} // namespace dora::detail

#endif
