/* usage: json ROUNDS. Builds, prints, parses and sums a document with nlohmann's library. */
#include <cstdio>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <string>

using nlohmann::json;

json make_orders(int count)
{
	json orders = json::array();

	for (int i = 0; i < count; i++)
		orders.push_back({ { "id", i },
				   { "customer", "customer-" + std::to_string(i % 97) },
				   { "price", i * 0.37 },
				   { "tags", { "new", i % 2 == 0, nullptr } } });
	return orders;
}

double total(const json &orders)
{
	double sum = 0;

	for (const json &order : orders)
		sum += order.at("price").get<double>();
	return sum;
}

int main(int argc, char **argv)
{
	double sum = 0;

	for (long round = argc > 1 ? strtol(argv[1], nullptr, 10) : 1; round > 0; round--)
		sum += total(json::parse(make_orders(2000).dump(2)));
	printf("%.0f\n", sum);
}
