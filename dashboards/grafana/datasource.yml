apiVersion: 1

datasources:
  - name: playheat
    uid: playheat
    type: grafana-postgresql-datasource
    access: proxy
    isDefault: true
    url: $DATABASE_ADDRESS
    user: grafana
    secureJsonData:
      # With braces it would be expanded twice, and lose any dollar sign in it.
      password: $GRAFANA_PASSWORD
    jsonData:
      database: $DATABASE_NAME
      sslmode: disable
      postgresVersion: 1500
      maxOpenConns: 4
      maxIdleConns: 2
