def speed_tv(data):
    pass
