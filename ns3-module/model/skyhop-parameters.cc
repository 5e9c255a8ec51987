// SPDX-License-Identifier: GPL-2.0-only

#include "skyhop-parameters.h"

#include "ns3/boolean.h"
#include "ns3/double.h"
#include "ns3/string.h"
#include "ns3/uinteger.h"

#include <algorithm>
#include <cctype>
#include <iomanip>
#include <limits>
#include <sstream>

namespace ns3
{
namespace skyhop
{

NS_OBJECT_ENSURE_REGISTERED(Parameters);

namespace
{

// Subtypes must exist before main() parses the command line. The first lookup registers all of
// them.
const TypeId STANDARD_SUBTYPE =
    Parameters::GetProtocolTypeId(skyhop_registry_protocol(skyhop_module_registry(), 0));

std::string
ToCamelCase(const std::string& name)
{
    std::string result;
    bool startsWord = true;
    for (const char character : name)
    {
        const bool separator = character == '_' || character == '-';
        if (!separator)
        {
            result += startsWord ? static_cast<char>(std::toupper(character)) : character;
        }
        startsWord = separator;
    }
    return result;
}

Ptr<const AttributeChecker>
MakeParameterChecker(const SkyhopParameterInfo& info)
{
    const double maxCount = std::numeric_limits<uint32_t>::max();
    switch (info.kind)
    {
    case SKYHOP_PARAMETER_KIND_FLAG:
        return MakeBooleanChecker();
    case SKYHOP_PARAMETER_KIND_COUNT:
        return MakeUintegerChecker<uint32_t>(
            static_cast<uint64_t>(std::max(info.minimum, 0.0)),
            static_cast<uint64_t>(std::min(info.maximum, maxCount)));
    case SKYHOP_PARAMETER_KIND_NUMBER:
        return MakeDoubleChecker<double>(info.minimum, info.maximum);
    default:
        return MakeStringChecker();
    }
}

} // namespace

/// Stores an attribute's value as text.
class Parameters::Accessor : public AttributeAccessor
{
  public:
    explicit Accessor(const SkyhopParameterInfo& info)
        : m_name(info.name),
          m_checker(MakeParameterChecker(info)),
          m_default(m_checker->Create())
    {
        m_default->DeserializeFromString(info.default_value, m_checker);
    }

    void AddAttributeTo(TypeId tid, const char* help) const
    {
        tid.AddAttribute(ToCamelCase(m_name), help, *m_default, this, m_checker);
    }

    bool Set(ObjectBase* object, const AttributeValue& value) const override
    {
        Values& overrides = dynamic_cast<Parameters&>(*object).m_overrides;
        overrides.erase(m_name);
        if (ToText(value) != ToText(*m_default))
        {
            overrides[m_name] = ToText(value);
        }
        return true;
    }

    bool Get(const ObjectBase* object, AttributeValue& value) const override
    {
        const Values& overrides = dynamic_cast<const Parameters&>(*object).m_overrides;
        const auto found = overrides.find(m_name);
        return value.DeserializeFromString(
            found == overrides.end() ? ToText(*m_default) : found->second, m_checker);
    }

    bool HasGetter() const override
    {
        return true;
    }

    bool HasSetter() const override
    {
        return true;
    }

  private:
    std::string ToText(const AttributeValue& value) const
    {
        const auto* number = dynamic_cast<const DoubleValue*>(&value);
        if (number == nullptr)
        {
            return value.SerializeToString(m_checker);
        }
        // ns-3 would round to six digits.
        std::ostringstream text;
        text << std::setprecision(std::numeric_limits<double>::max_digits10) << number->Get();
        return text.str();
    }

    std::string m_name;
    Ptr<const AttributeChecker> m_checker;
    Ptr<AttributeValue> m_default;
};

TypeId
Parameters::GetTypeId()
{
    static TypeId tid =
        TypeId("ns3::skyhop::Parameters").SetParent<Object>().SetGroupName("Skyhop");
    return tid;
}

std::map<std::string, TypeId>
Parameters::RegisterSubtypes()
{
    std::map<std::string, TypeId> subtypes;
    const SkyhopRegistry* registry = skyhop_module_registry();
    for (std::size_t i = 0; const char* protocol = skyhop_registry_protocol(registry, i); i++)
    {
        const std::string name = "ns3::skyhop::" + ToCamelCase(protocol);
        TypeId tid(name.c_str()); // NOLINT(readability-redundant-string-cstr): 3.31 takes no string
        tid.SetParent<Parameters>().SetGroupName("Skyhop").AddConstructor<Parameters>();
        tid.SetSize(sizeof(Parameters));
        SkyhopParameterInfo info{};
        for (std::size_t j = 0; skyhop_registry_parameter(registry, i, j, &info); j++)
        {
            Create<Accessor>(info)->AddAttributeTo(tid, info.doc);
        }
        subtypes[protocol] = tid;
    }
    return subtypes;
}

const std::map<std::string, TypeId>&
Parameters::GetSubtypes()
{
    static const std::map<std::string, TypeId> subtypes = RegisterSubtypes();
    return subtypes;
}

TypeId
Parameters::GetProtocolTypeId(const std::string& protocol)
{
    std::string lowerCaseName = protocol;
    std::transform(lowerCaseName.begin(), lowerCaseName.end(), lowerCaseName.begin(), ::tolower);
    if (GetSubtypes().count(lowerCaseName) == 0)
    {
        std::string knownNames;
        for (const auto& subtype : GetSubtypes())
        {
            knownNames += " " + subtype.first;
        }
        NS_FATAL_ERROR("Skyhop has no protocol `" << protocol
                                                  << "`. Available protocols:" << knownNames);
    }
    return GetSubtypes().at(lowerCaseName);
}

const Parameters::Values&
Parameters::GetOverrides() const
{
    return m_overrides;
}

} // namespace skyhop
} // namespace ns3
