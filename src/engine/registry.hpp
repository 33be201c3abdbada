// How a variant or a workload makes itself known: its file defines one `Register` object.
#pragma once

#include <algorithm>
#include <memory>
#include <type_traits>
#include <vector>

#include "engine/common/catalog.hpp"
#include "support/names.hpp"

namespace contend::ON_MACHINE {

// An `Interface` names its `Info`, and the `Host` that its implementations are constructed from.
template <class Interface>
class Registry {
 public:
  using Info = typename Interface::Info;
  using Host = typename Interface::Host;
  using Factory = Interface* (*)(Host&, int parameter);

  // Kept in order of name, so that nothing depends on the order of linking.
  static void add(Info info, Factory factory) {
    const auto place = std::find_if(infos().begin(), infos().end(),
                                    [&](const Info& other) { return other.name > info.name; });
    factories().insert(factories().begin() + (place - infos().begin()), factory);
    infos().insert(place, std::move(info));
  }

  static const std::vector<Info>& all() { return infos(); }

  static std::unique_ptr<Interface> make(const VariantChoice& choice, Host& host) {
    for (std::size_t i = 0; i < infos().size(); ++i) {
      if (infos()[i].name == choice.name)
        return std::unique_ptr<Interface>(factories()[i](host, choice.parameter));
    }
    reject_name("name", choice.name, names_of(infos()));
  }

 private:
  static std::vector<Info>& infos() {
    static std::vector<Info> list;
    return list;
  }

  static std::vector<Factory>& factories() {
    static std::vector<Factory> list;
    return list;
  }
};

// The base of an axis's interface. The object itself is not in the arena: it must not change once it is
// built, and holds its shared state by reference.
template <class Self, class HostType, class InfoType = VariantInfo>
class Pluggable {
 public:
  using Interface = Self;
  using Host = HostType;
  using Info = InfoType;

  Pluggable() = default;
  Pluggable(const Pluggable&) = delete;
  Pluggable& operator=(const Pluggable&) = delete;
  virtual ~Pluggable() = default;
};

// `Type` is constructed from its axis's host, and from the N of NAME:N if it takes one.
template <class Type>
struct Register {
  using Interface = typename Type::Interface;

  explicit Register(typename Interface::Info info) {
    Registry<Interface>::add(
        std::move(info), [](typename Interface::Host& host, [[maybe_unused]] int parameter) -> Interface* {
          Type* made = nullptr;
          if constexpr (std::is_constructible_v<Type, decltype(host), int>) {
            made = new Type(host, parameter);
          } else {
            made = new Type(host);
          }
          if constexpr (requires { made->template learn_type<Type>(); }) made->template learn_type<Type>();
          return made;
        });
  }
};

}  // namespace contend::ON_MACHINE
