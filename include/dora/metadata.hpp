/* Typed values that travel beside a message's data. Included by <dora/dora.hpp>. */
#ifndef DORA_METADATA_HPP
#define DORA_METADATA_HPP

#include <initializer_list>
#include <optional>
#include <utility>
#include <vector>

#include "arguments.hpp"

namespace dora
{

using Time = std::chrono::time_point<std::chrono::system_clock, std::chrono::nanoseconds>;

enum class ValueType : int8_t {
    none = DORA_VALUE_NONE, /* there is no such key */
    boolean = DORA_VALUE_BOOL,
    integer = DORA_VALUE_INT,
    real = DORA_VALUE_FLOAT,
    string = DORA_VALUE_STRING,
    time = DORA_VALUE_TIMESTAMP,
    integers = DORA_VALUE_INTS,
    reals = DORA_VALUE_FLOATS,
    strings = DORA_VALUE_STRINGS
};

/* A new UUID, such as the "request_id" or "goal_id" in a message's metadata. */
inline std::string new_uuid()
{
    char uuid[DORA_UUID_SIZE];
    detail::check(dora_new_uuid(uuid));
    return uuid;
}

namespace detail
{

/* Converts, but refuses an integer that would change. */
template <class To, class From> To convert(const From &value, const char *key)
{
    if constexpr (std::is_integral_v<To>) {
        auto converted = static_cast<To>(value);
        if (static_cast<From>(converted) != value || (converted > 0) != (value > 0))
            throw Error(DORA_E_TOO_LARGE, "metadata \"" + std::string(key) + "\" is " +
                                              std::to_string(value) + ", which is out of range");
        return converted;
    } else {
        return To(value);
    }
}

} // namespace detail

/* Reads metadata that an event or a Metadata owns. */
class MetadataView
{
public:
    MetadataView() noexcept = default;

    explicit MetadataView(const dora_metadata *metadata) noexcept : viewed_(metadata)
    {
    }

    /* In the order in which they were first set. */
    std::vector<std::string> keys() const
    {
        std::vector<std::string> all(dora_metadata_count(viewed_));
        for (size_t i = 0; i < all.size(); i++)
            all[i] = dora_metadata_key(viewed_, i);
        return all;
    }

    ValueType type(const detail::Text &key) const noexcept
    {
        return static_cast<ValueType>(dora_metadata_type(viewed_, key.c_str()));
    }

    bool contains(const detail::Text &key) const noexcept
    {
        return type(key) != ValueType::none;
    }

    /* T is bool, an integer or floating type, std::string, std::string_view, Time, or a std::vector
     * of numbers or strings. Throws if the key is missing, has another type, or does not fit. */
    template <class T> T get(const detail::Text &key) const
    {
        const char *name = key.c_str();
        if constexpr (std::is_same_v<T, bool>)
            return read(dora_metadata_get_bool, name);
        else if constexpr (std::is_integral_v<T>)
            return detail::convert<T>(read(dora_metadata_get_int, name), name);
        else if constexpr (std::is_floating_point_v<T>)
            return static_cast<T>(read(dora_metadata_get_float, name));
        else if constexpr (detail::is_text<T>)
            return read(dora_metadata_get_string, name);
        else if constexpr (std::is_same_v<T, Time>)
            return Time(std::chrono::nanoseconds(read(dora_metadata_get_timestamp, name)));
        else if constexpr (std::is_integral_v<typename T::value_type>)
            return read_list<T>(dora_metadata_get_ints, name);
        else if constexpr (std::is_floating_point_v<typename T::value_type>)
            return read_list<T>(dora_metadata_get_floats, name);
        else
            return read_list<T>(dora_metadata_get_strings, name);
    }

    /* The same, but a missing key is no error: find<int>("width").value_or(640). */
    template <class T> std::optional<T> find(const detail::Text &key) const
    {
        return contains(key) ? std::optional<T>(get<T>(key)) : std::nullopt;
    }

    const dora_metadata *native_handle() const noexcept
    {
        return viewed_;
    }

private:
    template <class Value>
    Value read(int (*getter)(const dora_metadata *, const char *, Value *), const char *key) const
    {
        Value value{};
        detail::check(getter(viewed_, key, &value));
        return value;
    }

    template <class List, class Getter> List read_list(Getter getter, const char *key) const
    {
        using Item = typename List::value_type;
        using Real = std::conditional_t<std::is_floating_point_v<Item>, double, const char *>;
        const std::conditional_t<std::is_integral_v<Item>, int64_t, Real> *values = nullptr;
        size_t count = 0;
        detail::check(getter(viewed_, key, &values, &count));
        List list;
        list.reserve(count);
        for (size_t i = 0; i < count; i++)
            list.push_back(detail::convert<Item>(values[i], key));
        return list;
    }

    const dora_metadata *viewed_ = nullptr;
};

/* Metadata to send or to keep. It keeps its memory when it is cleared or a key is set again. */
class Metadata : public MetadataView
{
public:
    Metadata() noexcept = default;

    Metadata(MetadataView source)
    {
        detail::check(dora_metadata_copy(writable(), source.native_handle()));
    }

    Metadata(const Metadata &other) : Metadata(MetadataView(other.native_handle()))
    {
    }

    Metadata(Metadata &&other) noexcept
    {
        swap(other);
    }

    Metadata &operator=(Metadata other) noexcept
    {
        swap(other);
        return *this;
    }

    /* Takes a bool, a number, a string, a time of the system clock, or any container of numbers or
     * strings. It replaces an earlier value of any type. */
    template <class T> Metadata &set(const detail::Text &key, const T &value)
    {
        detail::check(write(key.c_str(), value));
        return *this;
    }

    template <class T> Metadata &set(const detail::Text &key, std::initializer_list<T> values)
    {
        detail::check(write_list(key.c_str(), values));
        return *this;
    }

    /* Returns whether the key was there. */
    bool erase(const detail::Text &key) noexcept
    {
        return dora_metadata_remove(owned_.get(), key.c_str()) == DORA_OK;
    }

    void clear() noexcept
    {
        dora_metadata_clear(owned_.get());
    }

private:
    void swap(Metadata &other) noexcept
    {
        owned_.swap(other.owned_);
        std::swap<MetadataView>(*this, other);
    }

    dora_metadata *writable()
    {
        if (!owned_)
            owned_.reset(dora_metadata_new());
        if (!owned_)
            throw Error(DORA_E_NO_MEMORY, dora_strerror(DORA_E_NO_MEMORY));
        MetadataView::operator=(MetadataView(owned_.get()));
        return owned_.get();
    }

    template <class T> int write(const char *key, const T &value)
    {
        if constexpr (std::is_same_v<T, bool>)
            return dora_metadata_set_bool(writable(), key, value);
        else if constexpr (std::is_integral_v<T>)
            return dora_metadata_set_int(writable(), key, detail::convert<int64_t>(value, key));
        else if constexpr (std::is_floating_point_v<T>)
            return dora_metadata_set_float(writable(), key, static_cast<double>(value));
        else if constexpr (detail::is_text<T>)
            return dora_metadata_set_string(writable(), key, detail::Text(value).c_str());
        else if constexpr (std::is_convertible_v<T, Time>)
            return dora_metadata_set_timestamp(writable(), key,
                                               Time(value).time_since_epoch().count());
        else
            return write_list(key, value);
    }

    template <class List> int write_list(const char *key, const List &list)
    {
        using Item = std::decay_t<decltype(*std::begin(list))>;
        if constexpr (std::is_integral_v<Item>) {
            std::vector<int64_t> values(std::size(list));
            auto value = values.begin();
            for (Item item : list)
                *value++ = detail::convert<int64_t>(item, key);
            return dora_metadata_set_ints(writable(), key, values.data(), values.size());
        } else if constexpr (std::is_floating_point_v<Item>) {
            std::vector<double> values(std::begin(list), std::end(list));
            return dora_metadata_set_floats(writable(), key, values.data(), values.size());
        } else {
            const std::vector<std::string> copies(std::begin(list), std::end(list));
            std::vector<const char *> values(copies.size());
            for (size_t i = 0; i < copies.size(); i++)
                values[i] = detail::Text(copies[i]).c_str();
            return dora_metadata_set_strings(writable(), key, values.data(), values.size());
        }
    }

    detail::Owned<dora_metadata, dora_metadata_free> owned_;
};

} // namespace dora

#endif
