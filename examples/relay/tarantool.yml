# binlogconv-relay --config=tarantool.yml
app:
  listen_addr: 127.0.0.1:8080
  data_file: /var/lib/binlogconv-relay/tarantool.state
  health:
    seconds_behind_master: 10
replication:
  gtid_mode: true
  mysql:
    addr: 127.0.0.1:3306
    user: relay
    password: change-me
    dump:
      dump_exec_path: /usr/bin/mysqldump
  tarantool:
    addr: 127.0.0.1:3301
    user: relay
    password: change-me
    request_timeout: 5s
  mappings:
    - source:
        schema: shop
        table: customers
        columns: [name, city]
      dest:
        space: customers
        column:
          id: {cast: unsigned}
          city: {on_null: ''}
