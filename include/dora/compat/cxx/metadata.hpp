/* The metadata of "dora-node-api.h". */
#ifndef DORA_CXX_METADATA_HPP
#define DORA_CXX_METADATA_HPP

#include "../../event.hpp"
#include "json.hpp"
#include "rust.hpp"

enum class MetadataValueType : uint8_t {
    Bool,
    Integer,
    Float,
    String,
    ListInt,
    ListFloat,
    ListString,
    Timestamp
};

/* Getters throw if the key is missing or has another type. */
class Metadata
{
public:
    Metadata() = default;

    explicit Metadata(const dora::Event &event)
        : values_(event.metadata()), sent_(event.timestamp())
    {
    }

    operator dora::MetadataView() const noexcept
    {
        return dora::MetadataView(values_.native_handle());
    }

    /* When the message was sent: seconds since the Unix epoch, in 32.32 fixed point. */
    uint64_t timestamp() const noexcept
    {
        constexpr uint64_t ns_per_s = std::nano::den;
        auto ns = static_cast<uint64_t>(sent_.time_since_epoch().count());
        return (ns / ns_per_s << 32) | ((ns % ns_per_s << 32) / ns_per_s);
    }

    rust::Vec<rust::String> list_keys() const
    {
        std::vector<std::string> keys = values_.keys();
        std::sort(keys.begin(), keys.end());
        return {keys.begin(), keys.end()};
    }

    MetadataValueType type(rust::Str key) const
    {
        return kind_of(key).type;
    }

    bool get_bool(rust::Str key) const
    {
        return values_.get<bool>(std::string(key));
    }

    int64_t get_int(rust::Str key) const
    {
        return values_.get<int64_t>(std::string(key));
    }

    double get_float(rust::Str key) const
    {
        return values_.get<double>(std::string(key));
    }

    rust::String get_str(rust::Str key) const
    {
        return values_.get<std::string>(std::string(key));
    }

    /* Nanoseconds since the Unix epoch. */
    int64_t get_timestamp(rust::Str key) const
    {
        return values_.get<dora::Time>(std::string(key)).time_since_epoch().count();
    }

    rust::Vec<int64_t> get_list_int(rust::Str key) const
    {
        return values_.get<rust::Vec<int64_t>>(std::string(key));
    }

    rust::Vec<double> get_list_float(rust::Str key) const
    {
        return values_.get<rust::Vec<double>>(std::string(key));
    }

    rust::Vec<rust::String> get_list_string(rust::Str key) const
    {
        return values_.get<rust::Vec<rust::String>>(std::string(key));
    }

    void set_bool(rust::Str key, bool value)
    {
        values_.set(std::string(key), value);
    }

    void set_int(rust::Str key, int64_t value)
    {
        values_.set(std::string(key), value);
    }

    void set_float(rust::Str key, double value)
    {
        values_.set(std::string(key), value);
    }

    void set_string(rust::Str key, rust::Str value)
    {
        values_.set(std::string(key), std::string(value));
    }

    void set_timestamp(rust::Str key, int64_t unix_ns)
    {
        values_.set(std::string(key), dora::Time(std::chrono::nanoseconds(unix_ns)));
    }

    void set_list_int(rust::Str key, const rust::Vec<int64_t> &values)
    {
        values_.set(std::string(key), values);
    }

    void set_list_float(rust::Str key, const rust::Vec<double> &values)
    {
        values_.set(std::string(key), values);
    }

    void set_list_string(rust::Str key, const rust::Vec<rust::String> &values)
    {
        values_.set(std::string(key), values);
    }

    rust::String request_id() const
    {
        return get_str("request_id");
    }

    void set_request_id(rust::Str value)
    {
        set_string("request_id", value);
    }

    rust::String goal_id() const
    {
        return get_str("goal_id");
    }

    void set_goal_id(rust::Str value)
    {
        set_string("goal_id", value);
    }

    rust::String goal_status() const
    {
        return get_str("goal_status");
    }

    void set_goal_status(rust::Str value)
    {
        set_string("goal_status", value);
    }

    rust::String get_json(rust::Str key) const
    {
        return dora::compat::json_of(values_, std::string(key));
    }

    /* {"timestamp":0,"parameters":{"width":{"Integer":640}}} */
    rust::String to_json() const
    {
        std::string members;
        for (const rust::String &key : list_keys()) {
            members += members.empty() ? "" : ",";
            members += dora::compat::json_of(std::string(key)) + ":{\"" + kind_of(key).name + "\":";
            members += std::string(get_json(key)) + '}';
        }
        return "{\"timestamp\":" + std::to_string(timestamp()) + ",\"parameters\":{" + members +
               "}}";
    }

private:
    struct Kind {
        MetadataValueType type;
        const char *name;
    };

    Kind kind_of(rust::Str key) const
    {
        switch (values_.type(std::string(key))) {
        case dora::ValueType::boolean:
            return {MetadataValueType::Bool, "Bool"};
        case dora::ValueType::integer:
            return {MetadataValueType::Integer, "Integer"};
        case dora::ValueType::real:
            return {MetadataValueType::Float, "Float"};
        case dora::ValueType::string:
            return {MetadataValueType::String, "String"};
        case dora::ValueType::time:
            return {MetadataValueType::Timestamp, "Timestamp"};
        case dora::ValueType::integers:
            return {MetadataValueType::ListInt, "ListInt"};
        case dora::ValueType::reals:
            return {MetadataValueType::ListFloat, "ListFloat"};
        case dora::ValueType::strings:
            return {MetadataValueType::ListString, "ListString"};
        default:
            throw rust::Error(DORA_E_NOT_FOUND, "there is no metadata \"" + std::string(key) + '"');
        }
    }

    dora::Metadata values_;
    dora::Time sent_;
};

inline rust::Box<Metadata> new_metadata()
{
    return rust::Box(Metadata());
}

#endif
