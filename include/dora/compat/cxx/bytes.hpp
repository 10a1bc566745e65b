/* Reading and sending by the rules of dora-rs, for its node and operator interfaces alike. */
#ifndef DORA_CXX_BYTES_HPP
#define DORA_CXX_BYTES_HPP

#include "../../node.hpp"
#include "../support.h"
#include "rust.hpp"

namespace dora::compat
{

using Bytes = rust::Slice<const uint8_t>;

/* An array of the Null type, such as a tick, has no bytes. Anything else but UInt8 throws. */
inline Bytes bytes_of(const Event &event)
{
    if (event.type() != EventType::input)
        throw Error(DORA_E_TYPE, "the event is not an input");
    if (!event.holds<uint8_t>() && std::string_view(event.arrow().schema.format) == "n")
        return {};
    View<const uint8_t> bytes = event.view<uint8_t>();
    return {bytes.data(), bytes.size()};
}

/* Null, after one warning, for an output that the node does not declare. */
inline const char *find_output(NodeRef node, rust::Str id)
{
    const char *output = nullptr;
    detail::check(dora_compat_output(node.native_handle(), id.data(), id.size(), &output));
    return output;
}

template <class Data>
void send(NodeRef node, rust::Str id, const Data &data, MetadataView metadata = {})
{
    if (const char *output = find_output(node, id))
        node.send(output, data, metadata);
}

/* The text of what `action` throws; empty if it succeeds. */
template <class Action> rust::String error_of(Action action)
{
    try {
        action();
        return {};
    } catch (const Error &error) {
        return error.what();
    }
}

} // namespace dora::compat

#endif
