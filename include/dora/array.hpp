/* Numbers with a shape, and Arrow arrays. Included by <dora/dora.hpp>. */
#ifndef DORA_ARRAY_HPP
#define DORA_ARRAY_HPP

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <utility>

#include "arguments.hpp"

namespace dora
{

/* The size of each dimension, such as {480, 640, 3}. A lone count is one dimension. */
class Shape
{
public:
    Shape(size_t count = 0) noexcept : sizes_{count}
    {
    }

    Shape(std::initializer_list<size_t> sizes) : Shape(sizes.begin(), sizes.size())
    {
    }

    Shape(const size_t *sizes, size_t dimensions) : dimensions_(dimensions)
    {
        if (dimensions == 0 || dimensions > DORA_MAX_DIMENSIONS)
            throw Error(DORA_E_INVALID, "a shape has 1 to " + std::to_string(DORA_MAX_DIMENSIONS) +
                                            " dimensions, not " + std::to_string(dimensions));
        std::copy_n(sizes, dimensions, sizes_);
    }

    /* The number of dimensions. */
    size_t size() const noexcept
    {
        return dimensions_;
    }

    /* The number of values, or SIZE_MAX if they are more than that. */
    size_t count() const noexcept
    {
        size_t product = 1;
        for (size_t factor : *this)
            product = factor != 0 && product > SIZE_MAX / factor ? SIZE_MAX : product * factor;
        return product;
    }

    size_t operator[](size_t dimension) const noexcept
    {
        return sizes_[dimension];
    }

    const size_t *begin() const noexcept
    {
        return sizes_;
    }

    const size_t *end() const noexcept
    {
        return sizes_ + dimensions_;
    }

    friend bool operator==(const Shape &a, const Shape &b) noexcept
    {
        return std::equal(a.begin(), a.end(), b.begin(), b.end());
    }

    friend bool operator!=(const Shape &a, const Shape &b) noexcept
    {
        return !(a == b);
    }

private:
    size_t dimensions_ = 1;
    size_t sizes_[DORA_MAX_DIMENSIONS] = {};
};

/* Values that something else owns, in row-major order with no gaps. Indices are not checked. */
template <class T> class View
{
public:
    using value_type = std::remove_cv_t<T>;

    View() noexcept = default;

    View(T *values, const Shape &shape) noexcept
        : data_(values), size_(shape.count()), shape_(shape)
    {
    }

    /* Gives a shape to a contiguous container, which must hold just that many values. */
    template <class Container, class = detail::Element<Container>,
              class = std::enable_if_t<!std::is_array_v<Container>>>
    View(Container &values, const Shape &shape) : View(std::data(values), shape)
    {
        if (std::size(values) != size_)
            throw Error(DORA_E_INVALID, "the shape holds " + std::to_string(size_) +
                                            " values, but the container " +
                                            std::to_string(std::size(values)));
    }

    T *data() const noexcept
    {
        return data_;
    }

    size_t size() const noexcept
    {
        return size_;
    }

    bool empty() const noexcept
    {
        return size_ == 0;
    }

    const Shape &shape() const noexcept
    {
        return shape_;
    }

    T *begin() const noexcept
    {
        return data_;
    }

    T *end() const noexcept
    {
        return data_ + size_;
    }

    /* Counts through all values, whatever the shape. */
    T &operator[](size_t index) const noexcept
    {
        return data_[index];
    }

    /* Takes one index for each dimension: image(row, column, channel). */
    template <class... Index> T &operator()(Index... index) const noexcept
    {
        size_t offset = 0;
        size_t dimension = 0;
        ((offset = offset * shape_[dimension++] + static_cast<size_t>(index)), ...);
        return data_[offset];
    }

private:
    T *data_ = nullptr;
    size_t size_ = 0;
    Shape shape_;
};

template <class Container> View(Container &, const Shape &) -> View<detail::Element<Container>>;

/* Owns the two structs of the Arrow C Data Interface. A library may export into an empty one, or
 * import from a full one, which empties it. */
struct Arrow {
    ArrowArray array = {};
    ArrowSchema schema = {};

    Arrow() noexcept = default;

    Arrow(Arrow &&other) noexcept
        : array(std::exchange(other.array, {})), schema(std::exchange(other.schema, {}))
    {
    }

    Arrow &operator=(Arrow other) noexcept
    {
        std::swap(array, other.array);
        std::swap(schema, other.schema);
        return *this;
    }

    ~Arrow()
    {
        if (array.release)
            array.release(&array);
        if (schema.release)
            schema.release(&schema);
    }
};

namespace detail
{

/* char is UInt8 whether or not it is signed, so that text is bytes on every machine. */
template <class Value> constexpr dora_type type_of()
{
    using T = std::remove_cv_t<Value>;
    if constexpr (std::is_same_v<T, char> || std::is_same_v<T, std::byte>) {
        return DORA_UINT8;
    } else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
        return sizeof(T) == 4 ? DORA_FLOAT32 : DORA_FLOAT64;
    } else {
        static_assert(std::is_integral_v<T> && !std::is_same_v<T, bool> && sizeof(T) <= 8,
                      "dora's arrays hold integers, float, double, char or std::byte");
        switch (sizeof(T)) {
        case 1:
            return std::is_signed_v<T> ? DORA_INT8 : DORA_UINT8;
        case 2:
            return std::is_signed_v<T> ? DORA_INT16 : DORA_UINT16;
        case 4:
            return std::is_signed_v<T> ? DORA_INT32 : DORA_UINT32;
        default:
            return std::is_signed_v<T> ? DORA_INT64 : DORA_UINT64;
        }
    }
}

template <class T> dora_array describe(const T *values, const Shape &shape) noexcept
{
    dora_array array = {type_of<T>(), values, 0, shape.size(), {}};
    std::copy(shape.begin(), shape.end(), array.shape);
    return array;
}

template <class T> Shape shape_of(const View<T> *view)
{
    return view->shape();
}

template <class Container, class = void> constexpr bool is_view = false;
template <class Container>
constexpr bool is_view<Container, std::void_t<decltype(shape_of(std::declval<Container *>()))>> =
    true;

/* Describes a number, a string, a view or a contiguous container. */
template <class Data> dora_array describe(const Data &data)
{
    if constexpr (std::is_arithmetic_v<Data>) {
        return describe(&data, 1);
    } else if constexpr (is_text<Data>) {
        std::string_view text = data;
        return describe(std::data(text), text.size());
    } else if constexpr (is_view<Data>) {
        return describe(data.data(), shape_of(&data));
    } else {
        return describe(std::data(data), std::size(data));
    }
}

} // namespace detail
} // namespace dora

#endif
