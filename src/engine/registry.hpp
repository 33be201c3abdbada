// How a variant or a workload makes itself known: its file defines one `Register` object.
#pragma once

#include <algorithm>
#include <memory>
#include <type_traits>

#include "engine/common/axis.hpp"
#include "engine/common/setting.hpp"
#include "machine/machine.hpp"

namespace contend::ON_MACHINE {

class Extension;

// The base of an axis's interface, which also defines the constant `kAxis`, its axis's name. A variant is
// constructed from the `Host`. It must not change once it is built, because all backends share it.
template <class Self, class HostType>
class Pluggable : public Plugin {
 public:
  using Interface = Self;
  using Host = HostType;
};

template <class Interface>
struct Registry {
  static std::unique_ptr<Interface> make(const VariantChoice& choice, typename Interface::Host& host,
                                         std::string_view axis = Interface::kAxis) {
    void* untyped = const_cast<void*>(static_cast<const void*>(&host));
    return std::unique_ptr<Interface>(
        static_cast<Interface*>(make_plugin(machine::kName, axis, choice, untyped)));
  }
};

// `Type` is constructed from its axis's host, and from the N of NAME:N if it takes one.
template <class Type>
struct Register {
  explicit Register(const VariantInfo& info, Site site = Site::current()) {
    register_plugin(
        info, {machine::kName, Type::kAxis, std::is_same_v<typename Type::Interface, Extension>, make}, site);
  }

  static Plugin* make(void* untyped, [[maybe_unused]] int parameter) {
    auto& host = *static_cast<typename Type::Host*>(untyped);
    Type* made = nullptr;
    if constexpr (std::is_constructible_v<Type, decltype(host), int>) {
      made = new Type(host, parameter);
    } else {
      made = new Type(host);
    }
    if constexpr (requires { made->template learn_type<Type>(); }) made->template learn_type<Type>();
    made->object_size = sizeof(Type);
    return made;
  }
};

}  // namespace contend::ON_MACHINE
