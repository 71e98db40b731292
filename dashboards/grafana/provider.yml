apiVersion: 1

providers:
  - name: playheat
    type: file
    options:
      path: /etc/grafana/dashboards
