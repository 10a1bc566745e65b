/* The `rust::` types in the C++ interfaces of dora-rs, made of the standard library's. */
#ifndef DORA_CXX_RUST_HPP
#define DORA_CXX_RUST_HPP

/* Programs count on the headers of dora-rs to bring in these, needed here or not. */
#include <algorithm>
#include <array>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <ostream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../error.hpp"

namespace rust
{
inline namespace cxxbridge1
{

using dora::Error;

namespace detail
{

/* The accessors of a class that has data() and size(). */
template <class Derived> class Sequence
{
public:
    size_t length() const noexcept
    {
        return self().size();
    }

    bool empty() const noexcept
    {
        return length() == 0;
    }

    auto begin() const noexcept
    {
        return self().data();
    }

    auto end() const noexcept
    {
        return begin() + length();
    }

    auto cbegin() const noexcept
    {
        return begin();
    }

    auto cend() const noexcept
    {
        return end();
    }

private:
    friend Derived;

    Sequence() = default;

    const Derived &self() const noexcept
    {
        return static_cast<const Derived &>(*this);
    }
};

} // namespace detail

class String : public detail::Sequence<String>
{
public:
    String() = default;

    String(std::string text) noexcept : text_(std::move(text))
    {
    }

    String(const char *text) : text_(text)
    {
    }

    String(const char *text, size_t count) : text_(text, count)
    {
    }

    explicit operator std::string() const
    {
        return text_;
    }

    const char *data() const noexcept
    {
        return text_.data();
    }

    const char *c_str() const noexcept
    {
        return text_.c_str();
    }

    size_t size() const noexcept
    {
        return text_.size();
    }

private:
    std::string text_;
};

class Str : public detail::Sequence<Str>
{
public:
    /* Its data is never null. */
    Str() noexcept : Str("")
    {
    }

    Str(const String &text) noexcept : text_(text.data(), text.size())
    {
    }

    Str(const std::string &text) noexcept : text_(text)
    {
    }

    Str(const char *text) noexcept : text_(text)
    {
    }

    Str(const char *text, size_t count) noexcept : text_(text, count)
    {
    }

    explicit operator std::string() const
    {
        return std::string(text_);
    }

    explicit operator std::string_view() const noexcept
    {
        return text_;
    }

    const char *data() const noexcept
    {
        return text_.data();
    }

    size_t size() const noexcept
    {
        return text_.size();
    }

private:
    std::string_view text_;
};

/* Every kind of string converts to Str, so these serve String too, and any mixture. */

inline bool operator==(Str a, Str b) noexcept
{
    return std::string_view(a) == std::string_view(b);
}

inline bool operator!=(Str a, Str b) noexcept
{
    return std::string_view(a) != std::string_view(b);
}

inline bool operator<(Str a, Str b) noexcept
{
    return std::string_view(a) < std::string_view(b);
}

inline bool operator<=(Str a, Str b) noexcept
{
    return std::string_view(a) <= std::string_view(b);
}

inline bool operator>(Str a, Str b) noexcept
{
    return std::string_view(a) > std::string_view(b);
}

inline bool operator>=(Str a, Str b) noexcept
{
    return std::string_view(a) >= std::string_view(b);
}

inline std::ostream &operator<<(std::ostream &stream, Str text)
{
    return stream << std::string_view(text);
}

template <class T> class Slice : public detail::Sequence<Slice<T>>
{
public:
    using value_type = T;

    Slice() = default;

    Slice(T *values, size_t count) noexcept : data_(values), size_(count)
    {
    }

    template <class Container, class = decltype(std::declval<Container &>().data()),
              class = std::enable_if_t<!std::is_same_v<std::remove_const_t<Container>, Slice>>>
    explicit Slice(Container &values) : Slice(values.data(), values.size())
    {
    }

    T *data() const noexcept
    {
        return data_;
    }

    size_t size() const noexcept
    {
        return size_;
    }

    T &operator[](size_t index) const noexcept
    {
        return data_[index];
    }

    T &at(size_t index) const
    {
        if (index >= size_)
            throw std::out_of_range("the index is past the end of the rust::Slice");
        return data_[index];
    }

    T &front() const noexcept
    {
        return data_[0];
    }

    T &back() const noexcept
    {
        return data_[size_ - 1];
    }

private:
    T *data_ = nullptr;
    size_t size_ = 0;
};

template <class T> class Vec : public std::vector<T>
{
public:
    using std::vector<T>::vector;

    size_t length() const noexcept
    {
        return this->size();
    }

    void truncate(size_t count)
    {
        while (this->size() > count)
            this->pop_back();
    }
};

/* Empty only after a move. */
template <class T> class Box
{
public:
    using element_type = T;

    explicit Box(T &&value) : value_(std::make_unique<T>(std::move(value)))
    {
    }

    T *operator->() noexcept
    {
        return value_.get();
    }

    const T *operator->() const noexcept
    {
        return value_.get();
    }

    T &operator*() noexcept
    {
        return *value_;
    }

    const T &operator*() const noexcept
    {
        return *value_;
    }

private:
    std::unique_ptr<T> value_;
};

} // namespace cxxbridge1
} // namespace rust

#endif
