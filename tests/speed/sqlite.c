// An ordinary large program: short blocks, many calls and indirect jumps, and a wide spread of code.
#include <sqlite3.h>
#include <stddef.h>

int main(int count, char** words) {
  sqlite3* database;
  if (count != 2 || sqlite3_open(":memory:", &database) != SQLITE_OK) return 1;
  char* const script = sqlite3_mprintf(
      "create table sales(id integer primary key, shop text, amount integer);"
      "with recursive n(i) as (select 1 union all select i + 1 from n where i < %s)"
      "  insert into sales select i, 'shop ' || (i * 7919 %% 1000), i * 31 %% 977 from n;"
      "create index by_shop on sales(shop, amount);"
      "select shop, sum(amount) from sales group by shop order by 2 desc;"
      "select count(*) from sales a join sales b on b.id = a.amount where a.shop like '%%7%%';",
      words[1]);
  return sqlite3_exec(database, script, NULL, NULL, NULL);
}
